import { posix } from 'node:path';
import { once } from '../../base/collections';
import { ancestry, fqdn } from '../../dns/name';
import type { Block, Server } from '../server';
import type { Source } from '../source';
import { optionOf } from '../tree';
import { loadZone, type Zone } from './zone-files';

/** The files that a block's `auto` loads, by zone. It knows the patterns that layouts compile to. */
const filesOf = once((server: Server) =>
  once((block: Block) => {
    const files = new Map<string, Source>();
    for (const auto of block.named('auto')) {
      const [watched = '', pattern, origin = ''] = optionOf(auto, 'directory')?.args ?? [];
      if (pattern === undefined || !watched.startsWith('/etc/cluster-dns/')) continue;
      const [folder, keys] = [watched.replace(/\/\.\.data\/$/, ''), new RegExp(pattern)];
      for (const source of server.set.files ?? []) {
        const match =
          source.path.startsWith(`${folder}/`) && keys.exec(posix.basename(source.path));
        if (match) files.set(fqdn(origin.replace('{1}', match[1] ?? '')), source);
      }
    }
    return files;
  }),
);

const zonesIn = once<Source, Map<string, Zone | undefined>>(() => new Map());

/**
 * The zone in which a block's `auto` looks a name up, if it has loaded one.
 * @see https://github.com/coredns/coredns/blob/v1.13.1/plugin/auto/auto.go
 */
export function autoZoneOf(server: Server, block: Block, name: string): Zone | undefined {
  const files = filesOf(server)(block);
  const origin = ancestry(name).find((zone) => files.has(zone));
  const source = files.get(origin ?? '');
  if (origin === undefined || source === undefined) return undefined;
  const zones = zonesIn(source);
  if (!zones.has(origin)) zones.set(origin, loadZone(source, origin));
  return zones.get(origin);
}
