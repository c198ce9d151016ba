import fs from 'node:fs';
import { dirname, join, parse, resolve, sep } from 'node:path';
import { fileURLToPath } from 'node:url';

// An app that is loaded for its records also synthesizes, to whatever folder its code names. While
// it runs, what it writes through `node:fs` goes to a scratch folder, where it can read it back.

/** For each function, what it does with its first arguments. */
type Use = 'read' | 'write' | 'append' | 'open' | 'remove' | 'other';
const USES: Readonly<Record<string, readonly Use[]>> = {
  ...each('access exists lstat readFile readdir stat createReadStream', ['read']),
  ...each('writeFile createWriteStream mkdir mkdtemp', ['write']),
  ...each('appendFile truncate chmod chown utimes', ['append']),
  ...each('rm rmdir unlink', ['remove']),
  ...each('copyFile cp link', ['read', 'write']),
  open: ['open'],
  rename: ['append', 'write'],
  symlink: ['other', 'write'],
};

function each(names: string, uses: readonly Use[]): Record<string, readonly Use[]> {
  return Object.fromEntries(names.split(' ').map((name) => [name, uses]));
}

type Call = (...args: unknown[]) => unknown;

/** Wrappers consult this, because a library may keep one for longer than a run. */
let active: Scratch | undefined;

export class Scratch {
  /** The files that the program read from their real place. */
  readonly read = new Set<string>();
  /** Those that it wrote or removed. */
  readonly changed = new Set<string>();

  /** `folder` exists, and the program may write to it directly. */
  constructor(private readonly folder: string) {}

  /** Starts to redirect. Each entry is an object, a key and the value to put there. */
  start(): [object, string, Call][] {
    // eslint-disable-next-line @typescript-eslint/no-this-alias
    active = this;
    return Object.entries(USES).flatMap(([name, uses]) =>
      (
        [
          [fs, name],
          [fs, `${name}Sync`],
          [fs.promises, name],
        ] as const
      ).flatMap(([owner, key]): [object, string, Call][] => {
        const real = Reflect.get(owner, key) as Call | undefined;
        if (real === undefined) return [];
        const apply = (_: Call, self: unknown, args: unknown[]): unknown =>
          real.apply(self, active?.arguments(name, uses, args) ?? args);
        return [[owner, key, new Proxy(real, { apply })]];
      }),
    );
  }

  stop(): void {
    active = undefined;
  }

  private arguments(name: string, uses: readonly Use[], args: readonly unknown[]): unknown[] {
    // This class's own calls must reach the real files.
    const self = active;
    active = undefined;
    try {
      return args.map((arg, index) => {
        const use = uses[index] === 'open' ? useOfFlags(args[1]) : (uses[index] ?? 'other');
        const path = use === 'other' ? undefined : pathOf(arg);
        if (path === undefined || path.startsWith('/dev/')) return arg;
        if ((path + sep).startsWith(this.folder + sep)) return arg;
        return this.place(path, use, name) ?? arg;
      });
    } finally {
      active = self;
    }
  }

  /** Where the call should go in place of `path`, if anywhere. */
  private place(path: string, use: Use, name: string): string | undefined {
    const copy = join(this.folder, 'written', path.slice(parse(path).root.length));
    const isChanged = (at: string): boolean =>
      this.changed.has(at) || (dirname(at) !== at && isChanged(dirname(at)));
    if (use === 'read') {
      if (isChanged(path) || (!fs.existsSync(path) && fs.existsSync(copy))) return copy;
      if (name === 'readFile') this.read.add(path);
      return undefined;
    }
    fs.mkdirSync(dirname(copy), { recursive: true });
    const real = isChanged(path) ? undefined : fs.statSync(path, { throwIfNoEntry: false });
    if (real?.isDirectory() && name !== 'mkdir') fs.mkdirSync(copy, { recursive: true });
    else if (real?.isFile() && use !== 'write') fs.copyFileSync(path, copy);
    // A folder that is there keeps its content, unless it is removed.
    if (use === 'remove' || !real?.isDirectory()) this.changed.add(path);
    return copy;
  }
}

function pathOf(arg: unknown): string | undefined {
  if (typeof arg === 'string' || Buffer.isBuffer(arg)) return resolve(arg.toString());
  return (arg as URL | undefined)?.protocol === 'file:' ? fileURLToPath(String(arg)) : undefined;
}

function useOfFlags(flags: unknown): Use {
  const { O_WRONLY, O_RDWR } = fs.constants;
  const writes =
    typeof flags === 'number'
      ? (flags & (O_WRONLY | O_RDWR)) !== 0
      : typeof flags === 'string' && /[wa+]/.test(flags);
  return writes ? 'append' : 'read';
}
