import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { run } from './process';
import { condaPath, goProgram, toolCache, toolNeeds, toolsFolder, unpackedPath } from './tools';
import { DEFAULT_VERSION } from './versions';

const slow = { timeout: 1_200_000, env: { DEBIAN_FRONTEND: 'noninteractive' } };
const aptGet = ['apt-get', '-qq', '-o', 'DPkg::Lock::Timeout=600'];
const completeMark = (environment: string) => condaPath(environment, '.complete');

async function requireProgram(program: string, advice: string): Promise<void> {
  const { code } = await run(`command -v ${program}`, { check: false });
  if (code !== 0) throw new Error(`The live tests need ${program}. ${advice}`);
}

async function findMissing() {
  const format = '${Package} ${db:Status-Status}\n';
  const { stdout } = await run(['dpkg-query', '-W', '-f', format, ...toolNeeds.debian], {
    check: false,
  });
  const states = stdout.split('\n');
  return {
    debian: toolNeeds.debian.filter((name) => !states.includes(`${name} installed`)),
    unpacked: toolNeeds.debianUnpacked.filter((name) => !existsSync(unpackedPath(name))),
    conda: Object.keys(toolNeeds.conda).filter((name) => !existsSync(completeMark(name))),
    go: Object.keys(toolNeeds.go).filter((name) => !existsSync(goProgram(name))),
  };
}

/** The kernel holds the lock for as long as a pipe from this process, so a crash frees it. */
async function withLock(work: () => Promise<void>): Promise<void> {
  await requireProgram('flock', 'Install util-linux.');
  await mkdir(toolCache, { recursive: true });
  const holder = spawn('flock', [join(toolCache, 'lock'), 'sh', '-c', 'echo; cat'], {
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  await once(holder.stdout, 'readable');
  if (holder.stdout.read() === null) throw new Error(`Cannot lock ${toolCache}.`);
  try {
    await work();
  } finally {
    holder.stdin.end();
  }
}

async function unpack(name: string): Promise<void> {
  const work = await mkdtemp(join(toolCache, 'download-'));
  try {
    await run([...aptGet, 'download', name], { ...slow, cwd: work });
    const [archive = ''] = await readdir(work);
    await run(['dpkg', '-x', archive, 'root'], { cwd: work });
    await mkdir(dirname(unpackedPath(name)), { recursive: true });
    await rename(join(work, 'root'), unpackedPath(name));
  } finally {
    await rm(work, { recursive: true, force: true });
  }
}

async function createEnvironment(name: string): Promise<void> {
  const packages = toolNeeds.conda[name] ?? [];
  await rm(condaPath(name), { recursive: true, force: true });
  const channel = ['--override-channels', '-c', 'conda-forge'];
  await run(
    ['micromamba', 'create', '-y', '-q', '-p', condaPath(name), ...channel, ...packages],
    slow,
  );
  await writeFile(completeMark(name), '');
}

async function installGoProgram(name: string): Promise<void> {
  const source = toolNeeds.go[name] ?? '';
  const work = await mkdtemp(join(toolCache, 'build-'));
  const env = {
    GOBIN: work,
    GOPATH: join(toolCache, 'go-modules'),
    GOCACHE: join(toolCache, 'go-build'),
    GOROOT: undefined,
    GOTOOLCHAIN: 'local',
    // A static program, as in the official images.
    CGO_ENABLED: '0',
    // The compiler spends a quarter of its time on garbage otherwise.
    GOGC: '400',
  };
  // Optimizing takes a third of a build, and only the default CoreDNS is timed and benchmarked.
  const isTimed = name === `coredns-${DEFAULT_VERSION}`;
  const compiler = `-gcflags=all=-dwarf=false${isTimed ? '' : ' -N -l'}`;
  const flags = ['-modcacherw', '-buildvcs=false', compiler, '-ldflags=-s -w'];
  try {
    const command = [condaPath('go', 'bin/go'), 'install', ...flags];
    const [target, cwd] = source.includes('@') ? [source, work] : ['.', join(toolsFolder, source)];
    await run([...command, target], { ...slow, env, cwd });
    const [program = ''] = await readdir(work);
    await mkdir(dirname(goProgram(name)), { recursive: true });
    await rename(join(work, program), goProgram(name));
  } finally {
    await rm(work, { recursive: true, force: true });
  }
}

/** Installs whatever test/live/tools declares and the machine lacks. */
export async function installTools(): Promise<void> {
  if (Object.values(await findMissing()).flat().length === 0) return;
  await withLock(async () => {
    // Another run may have done the work while this one waited.
    const { debian, unpacked, conda, go } = await findMissing();
    if (conda.length > 0) {
      await requireProgram(
        'micromamba',
        'Put it on PATH: https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html',
      );
    }
    if (debian.length + unpacked.length > 0) {
      await requireProgram('apt-get', 'Run them on Debian 12, or in a privileged container of it.');
      console.error(`Fetching from Debian: ${[...debian, ...unpacked].join(', ')}`);
      await run([...aptGet, 'update'], slow);
    }
    if (debian.length > 0) {
      await run(
        [...aptGet, 'install', '-y', '--no-install-recommends', '--no-remove', ...debian],
        slow,
      );
    }
    for (const name of unpacked) await unpack(name);
    for (const name of conda) {
      console.error(`Fetching from conda-forge: ${toolNeeds.conda[name]?.join(', ')}`);
      await createEnvironment(name);
    }
    for (const name of go) {
      console.error(`Installing with Go: ${toolNeeds.go[name]}`);
      await installGoProgram(name);
    }
  });
}
