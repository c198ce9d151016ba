import childProcess from 'node:child_process';
import fs, { existsSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { createRequire, syncBuiltinESMExports } from 'node:module';
import { tmpdir } from 'node:os';
import { basename, dirname, extname, join, sep } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as library from '../index';
import { Scratch } from './redirect-writes';

/** Each `DnsRecords` adds itself to this global list, where there is one. */
const RECORDS = Symbol.for('cluster-dns.records');

/** How long an app may go on after its file was run, as with an async `main`. */
const MOST_WAIT_MS = 30_000;

export interface Outcome {
  readonly exported: unknown;
  /** The `DnsRecords` that it created. */
  readonly records: readonly unknown[];
  /** The real paths of the files that it read, but for installed packages. */
  readonly files: readonly string[];
  /** The JSON of each Terraform stack that it synthesized. */
  readonly stacks: readonly string[];
  /** What its constructs warned of. */
  readonly warnings: readonly string[];
}

type Patch = readonly [owner: object, key: PropertyKey, value: unknown];

let queue: Promise<unknown> = Promise.resolve();

/**
 * Runs a user's file in `cwd`, and hands what it made to `take`. It writes none of the user's files,
 * and what it prints goes to standard error. Its unfinished work is waited for, unless what it exports
 * `isEnough`. Runs take turns, because they share this process.
 */
export function runProgram<T>(
  program: { path: string; text: string; cwd: string },
  isEnough: (exported: unknown) => boolean,
  take: (outcome: Outcome) => T,
): Promise<T> {
  const run = async (): Promise<T> => {
    const { path, text, cwd } = program;
    const evaluate = evaluatorFor(path);
    const { cache } = createRequire(path);
    const cached = new Set(Object.keys(cache));
    const folder = realpathSync(mkdtempSync(join(tmpdir(), 'cluster-dns-')));
    const scratch = new Scratch(folder);
    const records: unknown[] = [];
    const warnings: string[] = [];
    const home = process.cwd();
    const exit = new Exit();
    const idle = await pendingWork();
    const env = { ...process.env };
    process.chdir(cwd);
    // Where a program that it starts, such as helm, can read what it writes.
    process.env.TMPDIR = folder;
    const undo = patch([
      ...scratch.start(),
      ...outputToStandardError(),
      noteWarnings(warnings),
      [globalThis, RECORDS, records],
      [process, 'exit', exit.call],
      [process, 'exitCode', process.exitCode],
    ]);
    process.on('unhandledRejection', exit.fail);
    try {
      const exported = await evaluate(text).catch(exit.fail);
      if (records.length > 0 || !isEnough(exported)) {
        const end = Date.now() + MOST_WAIT_MS;
        while ((await pendingWork()) > idle && !exit.isOver && Date.now() < end);
      }
      exit.throwIfFailed();
      const stacks = [...scratch.changed]
        .filter((file) => basename(file) === 'cdk.tf.json' && fs.existsSync(file))
        .map((file) => fs.readFileSync(file, 'utf8'));
      return take({ exported, records, files: ownFiles(scratch.read), stacks, warnings });
    } finally {
      process.off('unhandledRejection', exit.fail);
      scratch.stop();
      undo();
      process.chdir(home);
      for (const key of Object.keys(process.env)) if (!(key in env)) delete process.env[key];
      Object.assign(process.env, env);
      rmSync(folder, { recursive: true, force: true });
      // The next file may share an import with this one, and must run it afresh.
      for (const file of ownFiles(Object.keys(cache))) if (!cached.has(file)) delete cache[file];
    }
  };
  const result = queue.then(run);
  queue = result.catch(() => undefined);
  return result;
}

/** Stands in for `process.exit`, and keeps the first reason for which the program ended. */
class Exit {
  isOver = false;
  private failure?: { thrown: unknown };

  readonly call = (code: unknown = 0): never => {
    const thrown = new Error(`it exited with status ${String(code)}`);
    if (Number(code) !== 0) this.fail(thrown);
    this.isOver = true;
    throw thrown;
  };

  readonly fail = (thrown: unknown): void => {
    if (!this.isOver) this.failure = { thrown };
    this.isOver = true;
  };

  throwIfFailed(): void {
    if (this.failure) throw this.failure.thrown;
  }
}

/** The timers, requests and child processes that are in flight after a short pause. */
async function pendingWork(): Promise<number> {
  await sleep(5);
  return process.getActiveResourcesInfo().filter((kind) => !/^(TTY|Pipe)Wrap$/.test(kind)).length;
}

function patch(patches: readonly Patch[]): () => void {
  const before = patches.map(([owner, key]): Patch => [owner, key, Reflect.get(owner, key)]);
  const apply = (all: readonly Patch[]): void => {
    for (const [owner, key, value] of all) Reflect.set(owner, key, value);
    syncBuiltinESMExports();
  };
  apply(patches);
  return () => apply(before);
}

function outputToStandardError(): Patch[] {
  const diverted = (arg: unknown): unknown => {
    const { stdio } = Object(arg) as { stdio?: unknown };
    const streams: unknown = stdio === 'inherit' ? [stdio, stdio, stdio] : stdio;
    const inherits = Array.isArray(streams) && ['inherit', 1, process.stdout].includes(streams[1]);
    return inherits ? { ...Object(arg), stdio: streams.with(1, 2) } : arg;
  };
  return [
    [process.stdout, 'write', process.stderr.write.bind(process.stderr)],
    ...(['spawn', 'spawnSync', 'execSync', 'execFileSync'] as const).map((key): Patch => {
      const start = childProcess[key] as (...args: unknown[]) => unknown;
      return [childProcess, key, (...args: unknown[]) => start(...args.map(diverted))];
    }),
  ];
}

/** The constructs print their warnings, and may come from another copy of this package. */
function noteWarnings(warnings: string[]): Patch {
  const { warn } = console;
  const noting = (...args: unknown[]): void => {
    const [, text] =
      /^cluster-dns warning: ([^]*)/.exec(typeof args[0] === 'string' ? args[0] : '') ?? [];
    if (text !== undefined) warnings.push(text);
    warn(...args);
  };
  return [console, 'warn', noting];
}

function ownFiles(paths: Iterable<string>): string[] {
  const isOwn = (path: string): boolean =>
    basename(path) !== 'package.json' &&
    !path.includes(`${sep}node_modules${sep}`) &&
    !path.startsWith(join(__dirname, '..', sep));
  return [...paths]
    .filter(isOwn)
    .flatMap((path) => {
      try {
        return realpathSync(path);
      } catch {
        return [];
      }
    })
    .filter(isOwn);
}

function evaluatorFor(path: string): (text: string) => Promise<unknown> {
  // Loaded here because it takes longer than all the rest, and JSON layouts do not need it.
  // eslint-disable-next-line @typescript-eslint/no-require-imports
  const { createJiti } = require('jiti') as typeof import('jiti', {
    with: { 'resolution-mode': 'import' },
  });
  const plain = createJiti(path, { fsCache: false });
  const jiti = createJiti(path, {
    fsCache: false,
    interopDefault: false,
    // As under tsx and ts-node, a source wins over what was once compiled from it.
    extensions: ['.ts', '.tsx', '.mts', '.cts', '.js', '.mjs', '.cjs'],
    transform: (options) => {
      const StringLiteral = (literal: BabelPath): void => importSource(literal, options.filename);
      const babel = { plugins: [{ visitor: { StringLiteral } }] };
      return { code: plain.transform({ ...options, babel }) };
    },
    ...(!isInstalledBeside(path) && {
      virtualModules: { 'cluster-dns': library },
      alias: Object.fromEntries(
        ['cdk8s', 'cdktf', 'cdktn'].map((entry) => [
          `cluster-dns/${entry}`,
          join(__dirname, '..', entry),
        ]),
      ),
    }),
  });
  const options = { filename: path, ext: extname(path), async: true, forceTranspile: true };
  return async (text) => jiti.evalModule(text, options);
}

interface BabelPath {
  readonly node: { value: string };
  readonly key: unknown;
  readonly parent: { readonly callee?: { readonly type: string; readonly name?: string } };
}

/** TypeScript's ES modules import `./names.ts` as `./names.js`. jiti would take a file of that name. */
function importSource({ node, key, parent }: BabelPath, filename = ''): void {
  const isImport =
    key === 'source' || parent.callee?.type === 'Import' || parent.callee?.name === 'require';
  const source = node.value.replace(/^(\..*\.[cm]?)js$/, '$1ts');
  if (isImport && existsSync(join(dirname(filename), source))) node.value = source;
}

function isInstalledBeside(path: string): boolean {
  try {
    createRequire(path).resolve('cluster-dns');
    return true;
  } catch {
    return false;
  }
}
