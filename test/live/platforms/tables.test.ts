import { DnsLayout, Target } from 'cluster-dns';
import fc from 'fast-check';
import { teamConfigMapName, teamFolder } from '../../../lib/compile/team-blocks';
import { captureWarnings, find, recordsObject } from '../../platforms/synth';
import {
  addressesOf,
  ask,
  coreDnsVersion,
  eventually,
  startApiServer,
  startUpstream,
} from '../harness';
import { expectAnswers, expectQuestionTable, startQuestionWorld } from '../questions';
import { lookUp, peakMegabytes, platformsOn, servePlatform } from './stand-in';
import * as team from './team-questions';

const platforms = platformsOn(coreDnsVersion());

let apiServer;
let running;
captureWarnings();

beforeAll(async () => {
  apiServer = await startApiServer();
  await startQuestionWorld(apiServer);
  await team.createTeamLoop(apiServer);
});
afterEach(() => running?.stop());

async function serve(props, more = undefined) {
  const layout = new DnsLayout(props);
  running = await servePlatform(apiServer, layout, more?.(layout));
  return running;
}

const withTeams = (platform) =>
  serve({ platform, ...team.withQuestionProps }, (layout) => ({
    configMaps: team.teamConfigMaps(layout),
  }));

describe.each(['self-managed', 'k3s'])('teams on %s', (name) => {
  test("a team's alias loop ends, and others are answered meanwhile", async () => {
    const { dns, servers } = await withTeams(platforms[name]);
    await team.expectTeamTable(dns);
    const others = [
      ['db.eu.payments.internal', 'A', ['192.0.2.20']],
      ['local.example.com', 'A', ['198.51.100.1', '198.51.100.2']],
    ];
    for (let round = 0; round < 3; round++) {
      const loops = Array.from({ length: 20 }, (_, index) =>
        ask(dns, 'loop.payments.internal', 'A', { tcp: index % 2 === 0, timeout: 30_000 }),
      );
      await expectAnswers(dns, others);
      expect((await Promise.all(loops)).flatMap(addressesOf)).toEqual([]);
    }
    expect(await lookUp(dns, 'db.payments.internal')).toEqual(['192.0.2.10']);
    for (const server of servers) expect(peakMegabytes(server)).toBeLessThan(170);
  });

  test('a bad zone file harms only its own zone, also after a restart', async () => {
    const { dns, zoneServer, objects } = await withTeams(platforms[name]);
    const dataOf = (owner) => find(objects, 'ConfigMap', teamConfigMapName(owner)).data;
    const healthy = team.teamQuestions.filter(([asked]) => /^(db|pg)\.payments/.test(asked));
    await zoneServer.writeFile(teamFolder('shop'), {
      ...dataOf('shop'),
      'shop.example.com.zone': 'not { a zone "\n',
      // A file for another team's zone, in the wrong team's ConfigMap.
      'payments.internal.zone': '@ 5 IN SOA a. b. 1 1 1 1 1\ndb 5 IN A 203.0.113.66\n',
    });
    await zoneServer.writeFile(teamFolder('idle'), { 'idle.example.com.zone': '' });
    await zoneServer.writeFile(teamFolder('search'), {});
    await eventually(() => /Parsing zone "shop.example.com/.test(zoneServer.logs()));
    expect(await lookUp(dns, 'www.shop.example.com')).toEqual(['192.168.0.30']);

    await zoneServer.restart();
    await eventually(() => expectAnswers(dns, healthy));
    expect(await lookUp(dns, 'x.shop.internal')).toEqual(['192.0.2.31']);
    expect(await lookUp(dns, 'web.prod.svc.cluster.local')).toEqual(['10.96.7.2']);
    // The upstream has addresses for the first two, which must not show through.
    for (const broken of ['www.shop.example.com', 'www.idle.example.com', 'es.search.internal']) {
      expect(await lookUp(dns, broken)).toMatch(/^(SERVFAIL|REFUSED)$/);
    }
  });
});

test("without the team server, only the teams' zones fail", async () => {
  const { dns, zoneServer } = await withTeams(platforms.k3s);
  zoneServer.signal('SIGKILL');
  await eventually(() => !zoneServer.running());
  expect(await lookUp(dns, 'db.payments.internal')).toBe('SERVFAIL');
  await expectQuestionTable(dns);
});

test('a team publishes 10,000 records, and the longest names', async () => {
  const longest = `${['a', 'b', 'c'].map((letter) => letter.repeat(63)).join('.')}.${'d'.repeat(52)}.internal`;
  const inBig = `${longest.slice(4).replace(/\.internal$/, '')}.big.internal`;
  const hosts = Array.from({ length: 10_000 }, (_, n) => ({
    name: `h${n}.big.internal`,
    cluster: Target.addresses(`10.9.${n >> 8}.${n & 255}`),
  }));
  const records = [
    ...hosts,
    { name: '*.big.internal', cluster: Target.addresses('192.0.2.1') },
    { name: inBig, cluster: Target.addresses('192.0.2.2') },
    { name: longest, cluster: Target.addresses('192.0.2.3') },
  ];
  const { dns } = await serve(
    { platform: platforms.k3s, teams: [{ name: 'big', zones: ['big.internal', longest] }] },
    (layout) => ({ configMaps: [recordsObject({ grant: layout.team('big'), records })] }),
  );
  expect([inBig.length, longest.length]).toEqual([253, 253]);
  await expectAnswers(dns, [
    ['h9999.big.internal', 'A', ['10.9.39.15']],
    ['x.h9999.big.internal', 'A', ['192.0.2.1']],
    [inBig, 'A', ['192.0.2.2']],
    [longest, 'A', ['192.0.2.3']],
  ]);
});

test("any mix of exact names and wildcards in a team's zone follows the rules", async () => {
  const beneath = (names) => names.flatMap((name) => [`a.${name}`, `b.${name}`]);
  const upToDepth = (names, depth) =>
    depth === 0 ? names : [...names, ...upToDepth(beneath(names), depth - 1)];
  const shapes = upToDepth(['Z'], 3).flatMap((name) => [name, `*.${name}`]);
  const mixes = fc.sample(fc.subarray(shapes, { maxLength: 6 }), { seed: 1, numRuns: 25 });
  const zones = mixes.map((_, index) => `z${index}.test`);
  const addressOf = (shape) => `192.0.2.${shapes.indexOf(shape) + 1}`;
  const records = mixes.flatMap((mix, index) =>
    mix.map((shape) => ({
      name: shape.replace('Z', zones[index]),
      cluster: Target.addresses(addressOf(shape)),
    })),
  );
  const { dns } = await serve(
    { platform: platforms['self-managed'], teams: [{ name: 'mixed', zones }] },
    (layout) => ({ configMaps: [recordsObject({ grant: layout.team('mixed'), records })] }),
  );
  for (const [index, mix] of mixes.entries()) {
    for (const name of upToDepth(['Z'], 4)) {
      const above = name
        .split('.')
        .map((_, at, labels) => ['*', ...labels.slice(at + 1)].join('.'));
      const winner = [name, ...above].find((shape) => mix.includes(shape));
      const got = addressesOf(await ask(dns, name.replace('Z', zones[index])));
      expect([mix, name, got]).toEqual([mix, name, winner ? [addressOf(winner)] : []]);
    }
  }
});

test.each(['k3s', 'vcluster'])("%s's node names resolve beneath an exact record", async (name) => {
  const records = [{ name: 'k3d.internal', cluster: Target.addresses('192.0.2.1') }];
  const files = { '/etc/coredns/NodeHosts': '172.18.0.1 host.k3d.internal\n172.18.0.2 node1\n' };
  const { dns } = await serve({ platform: platforms[name], records }, () => ({ files }));
  await expectAnswers(dns, [
    ['k3d.internal', 'A', ['192.0.2.1']],
    ['host.k3d.internal', 'A', ['172.18.0.1']],
    ['node1', 'A', ['172.18.0.2']],
  ]);
});

const rawAnswer = (zone, address) =>
  `template IN A ${zone} {\n  answer "{{ .Name }} 5 IN A ${address}"\n}`;

test.each(['k3s', 'AKS', 'RKE2', 'the EKS add-on', 'Gardener'])(
  '%s gets raw text and the query log',
  async (name) => {
    const port = platforms[name].port ?? 53;
    const { dns } = await serve({
      platform: platforms[name],
      queryLog: 'all',
      rawCorefile: {
        rootBlock: rawAnswer('root.test', '192.0.2.1'),
        serverBlocks: `block.test:${port} {\n${rawAnswer('block.test', '192.0.2.2')}\n}`,
      },
    });
    expect(await lookUp(dns, 'a.root.test')).toEqual(['192.0.2.1']);
    expect(await lookUp(dns, 'a.block.test')).toEqual(['192.0.2.2']);
    await eventually(() => expect(dns.logs()).toContain('"A IN a.root.test.'));
  },
);

// What the rule wrong-port refuses, put there by hand.
test('on vcluster, a block on port 53 starts and is never asked', async () => {
  const block = (zone, port) => `${zone}:${port} {\n${rawAnswer(zone, '192.0.2.2')}\n}\n`;
  const files = { '/etc/coredns/custom/by-hand.server': block('wrong.test', 53) };
  const rawCorefile = { serverBlocks: block('right.test', 1053) };
  const { dns } = await serve({ platform: platforms.vcluster, rawCorefile }, () => ({ files }));
  expect(dns.logs()).toContain('wrong.test.:53');
  expect(await lookUp(dns, 'a.right.test')).toEqual(['192.0.2.2']);
  expect(await lookUp(dns, 'a.wrong.test')).toBe('NXDOMAIN');
});

test.each(['RKE2', 'the EKS add-on'])('%s gets the settings of the root block', async (name) => {
  const other = await startUpstream({
    records: [{ name: 'a.test', type: 'A', data: '192.0.2.9' }],
  });
  const { dns } = await serve({
    platform: platforms[name],
    upstreams: [other.address],
    kubernetes: { ttl: 2, reverseZones: [] },
    // One is above the cluster domain, and the other is `false` in Helm's YAML.
    records: ['local', 'no'].map((zone) => ({
      name: zone,
      cluster: Target.addresses('192.0.2.1'),
    })),
  });
  expect(await lookUp(dns, 'a.test')).toEqual(['192.0.2.9']);
  expect(await lookUp(dns, 'no')).toEqual(['192.0.2.1']);
  const { answers } = await ask(dns, 'web.prod.svc.cluster.local');
  expect(answers).toMatchObject([{ data: '10.96.7.2', ttl: 2 }]);
  // The platform's probes.
  for (const probe of ['8080/health', '8181/ready']) {
    await eventually(async () => (await fetch(`http://${dns.address}:${probe}`)).ok);
  }
  await other.stop();
});
