import { Target } from 'cluster-dns';
import { createHash } from 'node:crypto';
import { LABELS, ZONES } from '../../support/layouts';
import { gatewayAddress, startUpstream } from '../harness';

// What lies around the generated layouts, described once: real servers get it, and so does resolve.

export const services = [
  { name: 'web', namespace: 'prod', addresses: ['10.96.7.2'] },
  { name: 'traefik', namespace: 'ingress', addresses: ['10.96.7.1'] },
  { name: 'b', namespace: 'a', addresses: ['10.96.7.3'] },
  {
    name: 'a',
    namespace: 'prod',
    addresses: ['10.244.9.1', '10.244.9.2', 'fd00:244::1'],
    hostnames: { a: ['10.244.9.1', 'fd00:244::1'], b: ['10.244.9.2'] },
  },
  // These lead out of the cluster domain, and can close a loop through a record.
  { name: 'b', namespace: 'prod', externalName: 'a.example.com' },
  { name: 'x-1', namespace: 'prod', externalName: 'b.a.internal' },
  { name: 'apps', namespace: 'prod', externalName: 'lb.example.net' },
];

/** Each knows other names and gives other answers, so a question that strays is noticed. */
export const SERVERS = [gatewayAddress, '10.1.0.53', '10.1.0.54:5353', 'fd00::53'];

const beneath = (names) => names.flatMap((name) => LABELS.map((label) => `${label}.${name}`));
const tops = [...ZONES, 'example.net', 'cluster.local', 'local'];
const outsideNames = [...tops, ...beneath(tops), ...beneath(beneath(tops))];

function tableOf(server: string, number: number) {
  const table = new Map([
    ['lb.example.net', [Target.addresses([`198.51.${number}.1`, `2001:db8:${number + 1}::80`])]],
    ['v4.example.net', [Target.addresses(`198.51.${number}.4`)]],
  ]);
  for (const name of outsideNames) {
    const [kind, host] = createHash('sha256').update(server).update(name).digest();
    const v4 = `203.0.${number}.${host}`;
    const mx = Target.mx({ host: `mx${number}.example.net` });
    const targets = [
      [Target.addresses([v4, `2001:db8:${number + 1}::${host + 1}`]), Target.text(server), mx],
      [Target.addresses(v4)],
      [Target.text(`${server} ${name}`), Target.srv({ host: 'lb.example.net', port: host })],
      // Its target may be a name that the layout overrides, which this server cannot know.
      [Target.hostname(outsideNames[host % outsideNames.length])],
    ][kind % 6];
    if (targets) table.set(name, targets);
  }
  return table;
}

const tables = new Map(SERVERS.map((server, number) => [server, tableOf(server, number)]));

function recordsOf(name, target) {
  const { kind, host, priority, weight, port } = target;
  if (kind === 'text') return [{ name, type: 'TXT', data: target.text }];
  if (kind === 'hostname') return [{ name, type: 'CNAME', data: target.hostname }];
  if (kind === 'mx') return [{ name, type: 'MX', data: { preference: priority, exchange: host } }];
  if (kind === 'srv')
    return [{ name, type: 'SRV', data: { priority, weight, port, target: host } }];
  return [
    ...target.addresses.map((data) => ({ name, type: data.includes(':') ? 'AAAA' : 'A', data })),
    // They must not leak through a record.
    ...['HTTPS', 'SVCB'].map((type) => ({ name, type, data: Buffer.from([0, 1, 0]) })),
  ];
}

export async function startOutsideServers() {
  for (const [server, table] of tables) {
    const [, address = server, port = 53] = /^([\d.]+):(\d+)$/.exec(server) ?? [];
    const records = [...table].flatMap(([name, all]) => all.flatMap((one) => recordsOf(name, one)));
    await startUpstream({ address, port: Number(port), records });
  }
}

/** The part of a server's table that bears on a name, as the option `outside`. */
export function knownTo(server = gatewayAddress, name: string) {
  const table = tables.get(server);
  const known = { '*': null };
  for (let at = name; at !== undefined && !(at in known); at = table.get(at)?.[0].hostname) {
    const child = [...table.keys()].find((other) => other.endsWith(`.${at}`));
    known[at] = table.get(at) ?? (child ? [] : null);
  }
  return known;
}
