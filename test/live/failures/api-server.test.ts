import { DnsLayout, Platform, Target } from 'cluster-dns';
import { coreDnsFiles } from '../../support/files';
import {
  addressesOf,
  ask,
  coreDnsWith,
  coreDnsWithout,
  eventually,
  startApiServer,
  startCoreDns,
  startUpstream,
} from '../harness';
import { all, during, tally } from './load';

const NAMES = ['kubernetes.default.svc.cluster.local', '*.apps.example.com'];

const layoutWith = (address, coreDnsVersion) =>
  new DnsLayout({
    platform: Platform.selfManaged({ clusterIp: '10.96.0.10', coreDnsVersion }),
    records: [
      { name: 'db.example.com', cluster: Target.addresses(address), ttl: 1 },
      {
        name: '*.apps.example.com',
        cluster: Target.service({ name: 'kubernetes', namespace: 'default' }),
      },
    ],
  });

let apiServer;
beforeAll(async () => {
  [apiServer] = await Promise.all([startApiServer(), startUpstream()]);
});

test.each([
  ['drops no Service', coreDnsWith('startupTimeout', 'a reload that waits'), true],
  ['is warned of on older CoreDNS', coreDnsWithout('startupTimeout'), false],
])('a change while the API server is out of reach %s', async (_, version, canWait) => {
  const server = await startCoreDns({
    apiServer,
    version,
    files: coreDnsFiles(layoutWith('192.0.2.1', version).model),
  });
  const next = layoutWith('192.0.2.2', version);
  expect(next.warnings.map(({ rule }) => rule)).toEqual(canWait ? [] : ['reload-needs-api']);
  const cut = (verb) =>
    server.run(`iptables ${verb} OUTPUT -p tcp --dport 6443 -j REJECT --reject-with tcp-reset`);
  const readiness = async () => (await fetch(`http://${server.address}:8181/ready`)).status;

  const counts = await tally(server, NAMES, async () => {
    await cut('-A');
    for (const [path, text] of Object.entries(coreDnsFiles(next.model)))
      await server.writeFile(path, text);
    await eventually(() => expect(server.logs()).toContain('Reloading'), { timeout: 60_000 });
    // Left to itself, the new configuration takes over after 5 s.
    if (canWait) await during(8)();
    else
      await eventually(async () => (await ask(server, NAMES[0])).rcode === 'SERVFAIL', {
        timeout: 60_000,
      });
    // An unready pod would leave the Service, which loses as much.
    if (canWait) expect(await readiness()).toBe(200);
    await during(0.5)();
    await cut('-D');
    await eventually(
      async () => expect(addressesOf(await ask(server, 'db.example.com'))).toEqual(['192.0.2.2']),
      { timeout: 90_000 },
    );
  });
  if (canWait) expect(counts).toEqual(all('answered', NAMES));
  else expect(counts[NAMES[0]]).toHaveProperty('SERVFAIL');
});
