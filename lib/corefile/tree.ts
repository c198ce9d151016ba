/** One line of a server block: a plugin or one of its options, with the options beneath it. */
export interface Directive {
  readonly name: string;
  readonly args: readonly string[];
  readonly body?: readonly Directive[];
  /** On the `import` of a snippet, the snippet's lines. The printer writes its definition. */
  readonly expands?: readonly Directive[];
  /** Set where the words come from a user's Corefile text, and may hold its placeholders. */
  readonly isCopied?: boolean;
}

/** Corefile text that a user wrote, printed as it stands. */
export interface Verbatim {
  readonly verbatim: string;
  /** The prop that holds it, such as `rawCorefile.rootBlock`. */
  readonly prop: string;
  /** What it parses to, so that nobody has to search the text. */
  readonly content: readonly (ServerBlock | Directive)[];
}

/** The text of a file that a plugin reads, such as a zone file. */
export interface Data {
  readonly data: string;
}

export interface Comment {
  readonly comment: string;
}

export interface ServerBlock {
  /** Without a final dot. The root is `.`. */
  readonly zones: readonly string[];
  readonly port: number;
  readonly body: readonly (Directive | Verbatim)[];
  /** May have several lines. */
  readonly comment?: string;
}

/** A top-level directive is an `import`, or a line of a file that is imported into a block. */
export type Corefile = readonly (ServerBlock | Directive | Verbatim | Comment | Data)[];

/** The files that one CoreDNS reads, by their path in its pod. */
export type Configuration = Readonly<Record<string, Corefile>>;

/** Where every platform mounts CoreDNS's ConfigMap. */
export const CONFIG_FOLDER = '/etc/coredns';
export const COREFILE_PATH = `${CONFIG_FOLDER}/Corefile`;

export function directive(
  name: string,
  args: readonly (string | number)[] = [],
  body: readonly Directive[] = [],
): Directive {
  return { name, args: args.map(String), ...(body.length > 0 && { body }) };
}

/** Every server block, those of raw text included. */
export function blocksIn(corefile: Corefile): ServerBlock[] {
  return corefile.flatMap((part) => {
    if ('content' in part) return blocksIn(part.content);
    return 'zones' in part ? part : [];
  });
}

/** Every plugin and import, those of raw text included. */
export function pluginsIn(corefile: Corefile): Directive[] {
  return corefile.flatMap((part) => {
    if ('content' in part) return pluginsIn(part.content);
    if ('zones' in part) return pluginsIn(part.body);
    return 'name' in part ? (part.expands ?? part) : [];
  });
}

/** The last option of that name, which is the one that counts. */
export function optionOf<T extends Directive>(
  plugin: { readonly body?: readonly T[] },
  name: string,
): T | undefined {
  return plugin.body?.findLast((option) => option.name === name);
}

/** The arguments of every option of that name. */
export function argumentsOf(plugin: Directive, name: string): string[] {
  return (plugin.body ?? []).flatMap((option) => (option.name === name ? option.args : []));
}
