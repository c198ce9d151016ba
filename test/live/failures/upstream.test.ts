// Runs alone, because a server that is starved of CPU drops queries of the flood and others alike.
import { DnsLayout, NodeCache, Platform, Target } from 'cluster-dns';
import { captureWarnings, recordsObject } from '../../platforms/synth';
import { startNodeCache } from '../cache/servers';
import {
  addressesOf,
  ask,
  coreDnsVersion,
  coreDnsWith,
  coreDnsWithout,
  eventually,
  startApiServer,
  startUpstream,
} from '../harness';
import { CLUSTER_IP, servePlatform } from '../platforms/stand-in';
import { all, during, flood, tally } from './load';

const current = coreDnsWith('forwardNext', 'aliases that pass a failure on');
const service = (name) => Target.service({ name, namespace: 'prod' });
const outside = Target.hostname('lb.example.net');

const records = [
  { name: '*.apps.example.com', cluster: service('web') },
  { name: 'api.example.com', cluster: service('web') },
  { name: '*.fixed.example.com', cluster: Target.addresses('192.0.2.1') },
  { name: '*.office.example.com', cluster: Target.hostname('wiki.corp.example') },
  { name: '*.cdn.example.com', cluster: outside },
  { name: 'db.example.com', cluster: outside },
  { name: '*.mirror.example.com', cluster: Target.suffix('example.net') },
  { name: 'twice.example.com', cluster: Target.hostname('db.example.com') },
  { name: '*.external.example.com', cluster: service('external') },
  { name: 'long.example.com', cluster: Target.addresses('192.0.2.2'), ttl: 86_400 },
];
const teamRecords = [
  { name: '*.fixed.shop.internal', cluster: Target.addresses('192.0.2.3') },
  { name: '*.web.shop.internal', cluster: service('web') },
  { name: '*.cdn.shop.internal', cluster: outside },
];
const OUTSIDE = [{ name: 'lb.example.net', type: 'A', data: '198.51.100.1', ttl: 1 }];

let apiServer;
let upstream;
let running = [];
captureWarnings();

beforeAll(async () => {
  apiServer = await startApiServer();
  upstream = await startUpstream({ records: OUTSIDE });
  await startUpstream({
    address: '10.1.0.53',
    records: [{ name: 'wiki.corp.example', type: 'A', data: '10.1.0.1', ttl: 1 }],
  });
  await apiServer.createService({ name: 'web', namespace: 'prod' });
  await apiServer.apply({
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { name: 'external', namespace: 'prod' },
    spec: { type: 'ExternalName', externalName: 'lb.example.net' },
  });
});

afterEach(async () => {
  await Promise.all(running.map((each) => each.stop()));
  running = [];
  upstream.resume();
  upstream.clearQuestions();
  upstream.setRecords(OUTSIDE);
});

/** Gives the address that a pod would ask. */
async function serve(
  kind,
  { nodeCache: cache, isStated = true, version = coreDnsVersion(), ...props } = {},
) {
  const layout = new DnsLayout({
    platform: Platform[kind]({
      clusterIp: CLUSTER_IP,
      coreDnsVersion: isStated ? version : 'unknown',
    }),
    records,
    forwards: [{ zone: 'corp.example', to: ['10.1.0.53'] }],
    teams: [{ name: 'shop', zones: ['shop.internal'] }],
    // With an address of its own, the cache leaves cluster DNS where these tests start it.
    nodes: { cache: cache && NodeCache[cache]({ clusterIp: '10.96.0.20' }) },
    ...props,
  });
  const configMaps = [recordsObject({ grant: layout.team('shop'), records: teamRecords })];
  const served = await servePlatform(apiServer, layout, { configMaps, version });
  const front = cache ? await startNodeCache(served.objects) : served.dns;
  running.push(served, ...(cache ? [front] : []));
  return { address: front.address, warnings: layout.warnings.map(({ rule }) => rule) };
}

describe('while the upstream hangs', () => {
  const unaffected = [
    'web.prod.svc.cluster.local',
    '*.apps.example.com',
    'api.example.com',
    '*.fixed.example.com',
    '*.office.example.com',
    '*.fixed.shop.internal',
    '*.web.shop.internal',
  ];

  async function expectNoLoss(address, floods, names = unaffected) {
    upstream.goSilent();
    running.push(...Object.entries(floods).map(([zone, rate]) => flood(address, zone, rate)));
    // By then every limit that can fill up has, and every cached Service has expired.
    const counts = await tally(address, names, during(7));
    expect(upstream.questions.length).toBeGreaterThan(300);
    expect(counts).toEqual(all('answered', names));
  }

  test.each([
    ['selfManaged', undefined],
    ['selfManaged', 'coreDns'],
    ['selfManaged', 'dnsmasq'],
    ['k3s', undefined],
    ['k3s', 'coreDns'],
    ['k3s', 'dnsmasq'],
  ])('on %s with the cache %s, names that do not need it lose nothing', async (kind, cache) => {
    const { address } = await serve(kind, { nodeCache: cache });
    await expectNoLoss(address, { 'example.org': 400, 'cdn.example.com': 200 });
  });

  test('the same on k3s with no version stated', async () => {
    const { address } = await serve('k3s', { isStated: false });
    await expectNoLoss(address, { 'example.org': 400, 'cdn.example.com': 200 });
  });

  test.each([
    ['selfManaged', true],
    ['k3s', true],
    ['k3s', false],
  ])(
    "on %s with the version stated %s, a suffix of a Service's wildcard loses nothing",
    async (kind, isStated) => {
      const old = { name: '*.old.example.com', cluster: Target.suffix('apps.example.com') };
      const { address } = await serve(kind, { isStated, records: [...records, old] });
      await expectNoLoss(address, { 'mirror.example.com': 200 }, [old.name]);
    },
  );

  test("a team's outside alias leaves room for its zone's other names", async () => {
    const { address } = await serve('k3s');
    await expectNoLoss(address, { 'cdn.shop.internal': 200 });
  });

  test('an ExternalName Service holds up no alias of another Service', async () => {
    const version = coreDnsWith('severalForwards', 'a hung ExternalName Service');
    const { address } = await serve('selfManaged', { version });
    await expectNoLoss(address, { 'external.example.com': 200 });
  });
});

describe.each(['selfManaged', 'k3s', 'eksAddon'])('on %s, a target that fails', (kind) => {
  const aliases = [
    '*.cdn.example.com',
    'db.example.com',
    'lb.mirror.example.com',
    'twice.example.com',
  ];

  test.each([
    [current, 'SERVFAIL', 'SERVFAIL'],
    [coreDnsWithout('forwardNext'), 'SERVFAIL', 'REFUSED'],
    [coreDnsWithout('rewriteRcode'), 'NOERROR', 'NOERROR'],
  ])('on %s is %s until it recovers, and %s if it refuses', async (version, failed, refused) => {
    const { address, warnings } = await serve(kind, { version });
    expect(warnings.includes('alias-hides-failure')).toBe(failed === 'NOERROR');
    upstream.failWith('REFUSED');
    expect(await tally(address, aliases, during(0.3))).toEqual(all(refused, aliases));
    upstream.failWith('SERVFAIL');
    // A zone file passes it on in every version.
    expect((await ask(address, 'a.cdn.shop.internal')).rcode).toBe('SERVFAIL');
    expect(await tally(address, aliases, during(0.3))).toEqual(all(failed, aliases));

    upstream.resume();
    // Where the failure was hidden, the empty answer is cached for the record's TTL.
    const recovered = failed === 'NOERROR' ? ['*.cdn.example.com'] : aliases;
    await eventually(
      async () =>
        expect(await tally(address, recovered, during(0.2))).toEqual(all('answered', recovered)),
      // k3s's own cache repeats a failure for 5 s, and so does an older CoreDNS.
      { timeout: 8000 },
    );
  });

  test('is SERVFAIL when it hangs', async () => {
    const { address } = await serve(kind, { version: current });
    upstream.goSilent();
    expect(await tally(address, aliases, during(0.3), 15_000)).toEqual(all('SERVFAIL', aliases));
  });
});

// Versions differ in the order in which they undo `rewrite` rules.
test.each([current, '1.11.3'])(
  "the output for 1.11.3 answers under the name asked on %s, as it must after CoreDNS's upgrade",
  async (version) => {
    const platform = Platform.k3s({ clusterIp: CLUSTER_IP, coreDnsVersion: '1.11.3' });
    const { address } = await serve('k3s', { platform, version });
    for (const name of ['a.cdn.example.com', 'B.a.CDN.example.com']) {
      expect(addressesOf(await ask(address, name))).toEqual(['198.51.100.1']);
    }
  },
);

test("a target's name in other capitals, cached from another client, breaks no alias", async () => {
  upstream.setRecords([{ ...OUTSIDE[0], ttl: 30 }]);
  const { address } = await serve('selfManaged');
  await ask(address, 'LB.Example.NET');
  const names = ['*.cdn.example.com', 'db.example.com', 'lb.mirror.example.com'];
  expect(await tally(address, names, during(0.1))).toEqual(all('answered', names));
});

test.each([
  ['selfManaged', true],
  ['eksAddon', false],
])(
  "on %s, a record's TTL does not outlast cache.maxTtl for the names beneath it",
  async (kind, isStated) => {
    const child = (data) => [{ name: 'www.long.example.com', type: 'A', data, ttl: 3600 }];
    upstream.setRecords(child('203.0.113.1'));
    const { address } = await serve(kind, { isStated, cache: { maxTtl: 2 } });
    expect((await ask(address, 'long.example.com')).answers[0].ttl).toBe(86_400);
    expect((await ask(address, 'www.long.example.com')).answers[0].ttl).toBeLessThanOrEqual(2);
    upstream.setRecords(child('203.0.113.2'));
    await eventually(
      async () =>
        expect(addressesOf(await ask(address, 'www.long.example.com'))).toEqual(['203.0.113.2']),
      { timeout: 4000 },
    );
  },
);

test.each(['selfManaged', 'k3s'])(
  "on %s, a CNAME behind a suffix does not replace a record in dnsmasq's cache",
  async (kind) => {
    upstream.setRecords([
      ...OUTSIDE,
      { name: 'cn.example.net', type: 'CNAME', data: 'lb.example.net' },
    ]);
    const { address } = await serve(kind, {
      nodeCache: 'dnsmasq',
      records: [
        { name: '*.mirror.example.com', cluster: Target.suffix('example.net') },
        { name: 'lb.mirror.example.com', cluster: Target.addresses('192.0.2.99') },
      ],
    });
    expect(addressesOf(await ask(address, 'cn.mirror.example.com'))).toEqual(['198.51.100.1']);
    expect(addressesOf(await ask(address, 'lb.mirror.example.com'))).toEqual(['192.0.2.99']);
  },
);
