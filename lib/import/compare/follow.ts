import { once } from '../../base/collections';
import { regexMatches } from '../../corefile/go-regex';
import type { Block, Server } from '../../corefile/server';
import { fallsThrough } from '../../corefile/trace/fallthrough';
import { traceQuery } from '../../corefile/trace/query';
import type { Query, Trace } from '../../corefile/trace/trace';
import { forwardFor } from '../../corefile/upstreams';
import { SINCE } from '../../corefile/versions';
import { isReverse } from '../../dns/name';

/** The reverse name of a whole address. */
export const ADDRESS = /^(\d+\.){4}in-addr\.arpa\.$|^([\da-f]\.){32}ip6\.arpa\.$/;

/** Each query is followed twice, and many aliases share a target. Only `kubernetes` minds which time it is. */
const recentTraces = once<Server, Map<string, Trace>>(() => new Map());
const MOST_RECENT = 1000;

/**
 * A query's trace through a layout's views too, and for the types that `kubernetes` treats apart.
 * @see https://github.com/coredns/coredns/blob/v1.13.1/plugin/kubernetes/handler.go
 */
export function follow(server: Server, query: Query, isMissing: boolean): Trace {
  const exists = (name: string): boolean => !isMissing && !isReverse(name);
  const asked = { ...query, exists, view: viewTakes };
  const [recent, key] = [recentTraces(server), `${query.name} ${query.type} ${query.port}`];
  const trace = recent.get(key) ?? traceQuery(server, asked);
  const { block, name, type } = trace;
  const plugin = [trace.plugin, ...trace.passed].find((each) => each?.name === 'kubernetes');
  if (plugin === undefined || block === undefined) {
    if (recent.size >= MOST_RECENT) recent.clear();
    recent.set(key, trace);
    return trace;
  }
  // For a name that stands for no address, PTR is like any type that Services lack.
  if (type === 'PTR' && !ADDRESS.test(name)) {
    const labels = name.slice(0, -(block.zoneFor(plugin, name) ?? '').length);
    if (/^((svc|pod)\.)?$/.test(labels))
      return { ...trace, plugin, end: 'empty', rcode: 'NOERROR' };
    return /\.(svc|pod)\.$/.test(labels) && !isMissing
      ? { ...trace, plugin, end: 'kubernetes' }
      : trace;
  }
  if (type !== 'TXT' || trace.plugin !== plugin) return trace;
  if (!server.since(SINCE.kubernetesTxtLookup)) return { ...trace, end: 'empty', rcode: 'NOERROR' };
  if (block.zoneFor(plugin, name) !== name) return trace;
  if (!fallsThrough(plugin, name)) return { ...trace, end: 'nxdomain', rcode: 'NXDOMAIN' };
  const forward = forwardFor(block, name);
  return { ...trace, plugin: forward, end: forward ? 'forward' : 'no-plugin', rcode: 'SERVFAIL' };
}

const VIEW =
  /^name\(\) (==|!=|matches) '([^']*)'(?: && type\(\) in \[([^\]]*)\])?( && !\(type\(\) == 'CNAME' && name\(\) startsWith '_'\))?$/;

const LEFT_OUT = /^!\(name\(\) (?:in \[([^\]]*)\]|endsWith '([^']*)')\)$/;

/** The first expression of a block's view, and the names and endings that the others leave out. */
const viewOf = once((block: Block) => {
  const [first = '', ...rest] = block
    .named('view')
    .flatMap(({ body = [] }) => body.map(({ args }) => args.join(' ')));
  const others = rest.map((text) => LEFT_OUT.exec(text));
  if (others.includes(null)) return undefined;
  const names = new Set(others.flatMap((each) => each?.[1]?.replaceAll("'", '').split(',') ?? []));
  return { parts: VIEW.exec(first), names, endings: others.flatMap((each) => each?.[2] ?? []) };
});

/** The names and wildcards that a block's view leaves out. */
export function leftOutOf(block: Block): string[] {
  const { names = [], endings = [] } = viewOf(block) ?? {};
  return [...names, ...endings.map((ending) => `*${ending}`)];
}

/** Decides the kind of `view` that layouts compile to. */
function viewTakes(block: Block, name: string, type: string): boolean | undefined {
  const view = viewOf(block);
  const [, test, operand = '', types, lessUnderscores] = view?.parts ?? [];
  if (view === undefined || test === undefined) return undefined;
  if (view.names.has(name) || view.endings.some((ending) => name.endsWith(ending))) return false;
  if (types?.includes(`'${type}'`) === false) return false;
  if (lessUnderscores && type === 'CNAME' && name.startsWith('_')) return false;
  return test === 'matches' ? regexMatches(operand, name) : (name === operand) === (test === '==');
}
