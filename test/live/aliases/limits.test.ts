// Runs alone, because a server that is starved of CPU drops the queries of a burst.
import { setTimeout as sleep } from 'node:timers/promises';
import { Target } from 'cluster-dns';
import { find } from '../../platforms/synth';
import { all, during, flood, tally } from '../failures/load';
import { addressesOf, ask, startCoreDns } from '../harness';
import { lookUp, mountedFiles } from '../platforms/stand-in';
import { current, OUTSIDE, service, useWorld } from './world';

const world = useWorld();
const outside = Target.hostname('lb.example.net');
const hung = Target.hostname('wiki.corp.example');
const teams = [
  { name: 'blog', zones: ['blog.internal'] },
  { name: 'shop', zones: ['shop.internal'] },
  { name: 'site', zones: ['example.com'], undeclared: 'upstream' },
];

describe.each(['self-managed', 'k3s'])('on %s', (platform) => {
  test('a burst for an alias with a slow target is answered whole', async () => {
    const { dns } = await world.serve(platform, {
      teams,
      records: [
        { name: '*.host.test', cluster: Target.hostname('a.example.net') },
        { name: '*.service.test', cluster: service('outside') },
      ],
      published: {
        shop: [{ name: '*.cdn.shop.internal', cluster: Target.hostname('b.example.net') }],
        site: [{ name: '*.cdn.example.com', cluster: Target.hostname('c.example.net') }],
      },
    });
    world.upstream.delayBy(1200);
    for (const zone of ['host.test', 'service.test', 'cdn.shop.internal', 'cdn.example.com']) {
      const replies = [];
      for (let n = 0; n < 600; n++) {
        // No socket's buffer holds them all at once.
        if (n % 20 === 0) await sleep(15);
        replies.push(ask(dns, `q${n}.${zone}`).then(addressesOf, () => []));
      }
      const answered = (await Promise.all(replies)).filter(({ length }) => length > 0);
      expect([zone, answered.length]).toEqual([zone, 600]);
    }
  });

  test("aliases that hang cost healthy ones nothing, the same team's and another's included", async () => {
    world.upstream.setRecords([{ name: 'lb.example.net', type: 'A', data: OUTSIDE[0], ttl: 0 }]);
    const { dns } = await world.serve(platform, {
      teams,
      records: [
        { name: '*.hung.test', cluster: Target.suffix('corp.example') },
        { name: '*.hung-service.test', cluster: service('corp') },
        { name: '*.host.test', cluster: outside },
        { name: '*.suffix.test', cluster: Target.suffix('host.test') },
        { name: '*.service.test', cluster: service('outside') },
      ],
      published: {
        shop: [
          { name: '*.hung.shop.internal', cluster: hung },
          { name: '*.web.shop.internal', cluster: service('web') },
        ],
        blog: [{ name: '*.cdn.blog.internal', cluster: outside }],
        site: [{ name: '*.cdn.example.com', cluster: outside }],
      },
    });
    world.corp.goSilent();
    const zones = ['hung.test', 'hung-service.test', 'hung.shop.internal'];
    world.running.push(...zones.map((zone) => flood(dns.address, zone, 150)));
    const healthy = [
      'host.test',
      'suffix.test',
      'service.test',
      'web.shop.internal',
      'cdn.blog.internal',
      'cdn.example.com',
    ].map((zone) => `*.${zone}`);
    expect(await tally(dns, healthy, during(7))).toEqual(all('answered', healthy));
    expect(world.corp.questions.length).toBeGreaterThan(1000);
  });
});

test("a team's alias that fills its limit costs another team's nothing", async () => {
  const { dns } = await world.serve('k3s', {
    teams,
    published: {
      shop: [{ name: '*.hung.shop.internal', cluster: hung }],
      blog: [{ name: '*.cdn.blog.internal', cluster: outside }],
    },
  });
  world.corp.goSilent();
  world.running.push(flood(dns.address, 'hung.shop.internal', 500));
  const [healthy, full] = ['*.cdn.blog.internal', '*.hung.shop.internal'];
  const counts = await tally(dns, [healthy, full], during(5), 1500);
  expect(counts[healthy]).toEqual({ answered: expect.any(Number) });
  // Only a full limit fails this soon.
  expect(counts[full]).toHaveProperty('SERVFAIL');
});

test.each(['k3s', 'Gardener'])(
  "on %s, one hung replica of the team server never gives a name's public address",
  async (platform) => {
    const { dns, zoneServer, objects } = await world.serve(platform, {
      teams,
      published: { site: [{ name: '*.pr.example.com', cluster: Target.addresses('192.0.2.1') }] },
    });
    const files = mountedFiles(find(objects, 'Deployment', 'cluster-dns-teams'), objects);
    const second = await startCoreDns({ files, version: current });
    world.running.push(second);
    second.signal('SIGSTOP');
    // As kube-proxy does, for each new flow.
    const half = '-m statistic --mode random --probability 0.5';
    await dns.run(
      `iptables -t nat -A OUTPUT -d ${zoneServer.address} ${half} -j DNAT --to ${second.address}`,
    );

    const outcomes = [];
    for (let n = 0; n < 300; n++) {
      if (n % 50 === 0) await sleep(1000);
      outcomes.push(lookUp(dns, `q${n}.pr.example.com`).then(String));
    }
    const seen = new Set(await Promise.all(outcomes));
    seen.delete('SERVFAIL');
    expect(seen).toEqual(new Set(['192.0.2.1']));
    expect((await dns.run('iptables -t nat -L OUTPUT -vnx')).stdout).toMatch(/^\s*[1-9].*DNAT/m);
  },
);
