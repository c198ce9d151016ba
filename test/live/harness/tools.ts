import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

/** What the files in test/live/tools ask for, together. */
export interface ToolNeeds {
  readonly debian: string[];
  readonly debianUnpacked: string[];
  readonly conda: Record<string, string[]>;
  /** `MODULE@VERSION`, or a folder of test/live/tools that holds a program of our own. */
  readonly go: Record<string, string>;
}

export const toolsFolder = join(__dirname, '..', 'tools');

export const toolCache = resolve(
  process.env.CLUSTER_DNS_TOOLS ??
    join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'cluster-dns'),
);

const union = (a: string[] = [], b: string[] = []) => [...new Set([...a, ...b])].sort();

function readNeeds(): ToolNeeds {
  const all = { debian: [] as string[], debianUnpacked: [] as string[], go: {} };
  const conda: ToolNeeds['conda'] = {};
  for (const file of readdirSync(toolsFolder).filter((name) => name.endsWith('.json'))) {
    const needs: Partial<ToolNeeds> = JSON.parse(readFileSync(join(toolsFolder, file), 'utf8'));
    const stray = Object.keys(needs).find((key) => !(key in all) && key !== 'conda');
    if (stray) {
      throw new Error(
        `test/live/tools/${file}: "${stray}" is not debian, debianUnpacked, conda or go.`,
      );
    }
    all.debian = union(all.debian, needs.debian);
    all.debianUnpacked = union(all.debianUnpacked, needs.debianUnpacked);
    Object.assign(all.go, needs.go);
    for (const [name, packages] of Object.entries(needs.conda ?? {})) {
      conda[name] = union(conda[name], packages);
    }
  }
  return { ...all, conda };
}

export const toolNeeds = readNeeds();

/** Tools are named by content, so that checkouts with different needs share one cache. */
const digestOf = (text: string) => createHash('sha256').update(text).digest('hex').slice(0, 8);

/** The root of a conda environment declared in test/live/tools, or a path beneath it. */
export function condaPath(environment: string, ...path: string[]): string {
  const packages = toolNeeds.conda[environment];
  if (!packages) throw new Error(`Declare "${environment}" under "conda" in test/live/tools.`);
  return join(toolCache, 'conda', `${environment}-${digestOf(packages.join(' '))}`, ...path);
}

/** A Go program that is declared in test/live/tools. */
export function goProgram(name: string): string {
  const source = toolNeeds.go[name];
  if (!source) throw new Error(`Declare "${name}" under "go" in test/live/tools.`);
  const folder = join(toolsFolder, source);
  const content = source.includes('@')
    ? [source]
    : readdirSync(folder).map((file) => readFileSync(join(folder, file), 'utf8'));
  return join(toolCache, 'go', `${name}-${digestOf(content.join())}`);
}

/** The root of an unpacked Debian package, or a path beneath it. */
export function unpackedPath(name: string, ...path: string[]): string {
  if (!toolNeeds.debianUnpacked.includes(name)) {
    throw new Error(`Declare "${name}" under "debianUnpacked" in test/live/tools.`);
  }
  return join(toolCache, 'debian', name, ...path);
}

/** The full path of a program on PATH. */
export function which(program: string, path = process.env.PATH ?? ''): string {
  const found = path
    .split(':')
    .map((folder) => join(folder, program))
    .find((file) => existsSync(file));
  if (!found) throw new Error(`${program} is not on PATH. Declare it in test/live/tools.`);
  return found;
}

/** PATH inside the sandbox. */
export function toolPath(): string {
  const conda = Object.keys(toolNeeds.conda).map((name) => condaPath(name, 'bin'));
  // An environment with its own Python goes last, or it would hide Debian's.
  const hasPython = (folder: string) => existsSync(join(folder, 'python3'));
  return [
    ...conda.filter((folder) => !hasPython(folder)),
    unpackedPath('containerd', 'usr/bin'),
    unpackedPath('runc', 'usr/sbin'),
    process.env.PATH,
    '/usr/sbin:/sbin',
    ...conda.filter(hasPython),
  ].join(':');
}
