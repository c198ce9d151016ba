import { DnsLayout, Platform, Target } from 'cluster-dns';
import { captureWarnings, clusterObjects, find, recordsObject } from '../../platforms/synth';
import {
  addressesOf,
  ask,
  coreDnsVersion,
  coreDnsWith,
  coreDnsWithout,
  startApiServer,
  startCoreDns,
} from '../harness';
import {
  expectAnswers,
  expectQuestionTable,
  questionProps,
  startQuestionWorld,
} from '../questions';
import { configMapOf, deleteConfigMap, deploy } from './repo';
import { peakMegabytes, withSnippets } from './stand-in';

// App repos that share k3s's coredns-custom, with no layout and no grant.

const stated = Platform.k3s({ coreDnsVersion: coreDnsVersion() });
const unstated = Platform.k3s({ coreDnsVersion: 'unknown' });
const PUBLIC = '203.0.113.1';
const INGRESS = '10.96.7.1';
const LB = ['198.51.100.1', '198.51.100.2'];

const host = (name, address) => ({ name, cluster: Target.addresses(address) });
const alias = (name, target) => ({ name, cluster: Target.hostname(target) });
const apps = {
  name: '*.apps.example.com',
  cluster: Target.service({ name: 'traefik', namespace: 'ingress' }),
};

let api;
captureWarnings();

beforeAll(async () => {
  api = await startApiServer();
  await startQuestionWorld(api);
});
beforeEach(() => deleteConfigMap(api, 'coredns-custom'));

const publish = (publisher, records, { platform = stated, check = true } = {}) =>
  deploy(api, { platform, publisher, records }, { chart: { labels: { app: publisher } }, check });

/** Starts k3s's CoreDNS on these keys, or else on what the cluster has now. */
async function withServer(use, { data = undefined, version = undefined } = {}) {
  const keys = data ?? (await configMapOf(api, 'coredns-custom')).data;
  const server = await startCoreDns({ apiServer: api, version, files: withSnippets(stated, keys) });
  await use(server).finally(server.stop);
}

const expectCluster = (table, options = {}) =>
  withServer((server) => expectAnswers(server, table), options);

test.each([
  ['stated', stated],
  ['not stated', unstated],
])('one repo answers the question table, with the version %s', async (_, platform) => {
  // A repo has no forwards; those come from the cluster's layout, with the record inside one.
  const isInForward = ({ name }) => name.endsWith('.corp.example');
  const { forwards, records } = questionProps;
  const layout = new DnsLayout({ platform, forwards, records: records.filter(isInForward) });
  await deploy(api, { layout });
  await publish(
    'shop',
    records.filter((record) => !isInForward(record)),
    { platform },
  );
  await withServer(expectQuestionTable);
});

test('repos coexist, also with the same claim, and one leaves without harm', async () => {
  const byHand =
    'old.test:53 {\n  template IN A {\n    answer "old.test. 5 IN A 192.0.2.9"\n  }\n}\n';
  const metadata = { name: 'coredns-custom', namespace: 'kube-system' };
  const existing = {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata,
    data: { 'old.server': byHand },
  };
  await api.apply(existing, { serverSide: false });
  await publish('shop', [apps, alias('shop.example.com', 'lb.example.net')]);
  await publish('blog', [host('blog.example.com', '192.0.2.2'), apps]);
  // Neither its apply nor its pruning may touch the others' keys.
  await deploy(api, { layout: new DnsLayout({ platform: stated }) });
  const table = (shop) => [
    ['shop.example.com', 'A', shop],
    ['blog.example.com', 'A', ['192.0.2.2']],
    ['x.apps.example.com', 'A', [INGRESS]],
    ['old.test', 'A', ['192.0.2.9']],
  ];
  await expectCluster(table(LB));

  await publish('shop', []);
  await expectCluster(table([PUBLIC]));
});

test('differing claims to one name conflict at apply time, and change nothing', async () => {
  await publish('shop', [host('db.example.com', '192.0.2.1'), apps]);
  const before = await configMapOf(api, 'coredns-custom');
  const cluster = (props) =>
    deploy(api, { layout: new DnsLayout({ platform: stated, ...props }) }, { check: false });
  const raw = 'db.example.com:53 {\n  whoami\n}';
  const options = { check: false };
  const attempts = [
    await publish(
      'blog',
      [host('db.example.com', '192.0.2.2'), host('a.test', '192.0.2.2')],
      options,
    ),
    await publish('blog', [host(apps.name, '192.0.2.2')], options),
    await publish('blog', [host(apps.name, '192.0.2.2')], { ...options, platform: unstated }),
    await cluster({ records: [host(apps.name, '192.0.2.2')] }),
    await cluster({ forwards: [{ zone: 'apps.example.com', to: ['10.1.0.53'] }] }),
    await cluster({ rawCorefile: { serverBlocks: raw } }),
  ];
  for (const { code, output } of attempts) {
    expect(output).toMatch(/conflicts with "cluster-dns\.shop"/);
    expect(code).toBe(1);
  }
  expect((await configMapOf(api, 'coredns-custom')).data).toEqual(before.data);
});

test.each([
  [coreDnsWith('view', 'nested names from two repos'), true],
  [coreDnsWithout('view'), false],
])('nested names from two repos compose as far as %s allows', async (version, hasViews) => {
  const platform = Platform.k3s({ coreDnsVersion: version });
  await publish('ingress', [apps], { platform });
  await publish(
    'shop',
    [host('db.apps.example.com', '192.0.2.1'), host('*.eu.apps.example.com', '192.0.2.2')],
    { platform },
  );
  const parent = await publish('blog', [host('apps.example.com', '192.0.2.3')], {
    platform,
    check: false,
  });
  expect(parent.code).toBe(hasViews ? 0 : 1);
  // Without views, the inner repo's block takes these names and knows nothing of the wildcard.
  const between = hasViews ? [INGRESS] : [PUBLIC];
  await expectCluster(
    [
      ['x.apps.example.com', 'A', [INGRESS]],
      ['db.apps.example.com', 'A', ['192.0.2.1']],
      ['x.eu.apps.example.com', 'A', ['192.0.2.2']],
      ['x.db.apps.example.com', 'A', between],
      ['eu.apps.example.com', 'A', between],
      ['apps.example.com', 'A', hasViews ? ['192.0.2.3'] : [PUBLIC]],
    ],
    { version },
  );
});

test("a wildcard's text does not show through a more specific record", async () => {
  const wildcard = {
    name: '*.lab.test',
    cluster: [Target.addresses('192.0.2.1'), Target.text('all')],
  };
  await publish('shop', [wildcard, host('db.lab.test', '192.0.2.2')]);
  await expectCluster([
    ['x.db.lab.test', 'TXT', ['all']],
    ['db.lab.test', 'TXT', 'NXDOMAIN'],
  ]);
});

test('an alias loop between two repos ends in bounded memory', async () => {
  await publish('shop', [alias('ping.test', 'pong.test'), apps]);
  await publish('blog', [alias('pong.test', 'ping.test')]);
  await withServer(async (server) => {
    for (const tcp of [false, true]) {
      expect(addressesOf(await ask(server, 'ping.test', 'A', { tcp }))).toEqual([]);
    }
    await expectAnswers(server, [['x.apps.example.com', 'A', [INGRESS]]]);
    expect(peakMegabytes(server)).toBeLessThan(170);
  });
});

test('no two claims to a zone stop CoreDNS, even when the second is forced', async () => {
  const repo = (platform, names) => (zone) =>
    recordsObject({ platform, records: names.map((name) => alias(name + zone, 'lb.example.net')) });
  const cluster = (props) => (zone) =>
    find(
      clusterObjects(new DnsLayout({ platform: stated, ...props(zone) })),
      'ConfigMap',
      'coredns-custom',
    );
  const publishers = [
    ...[stated, unstated].flatMap((platform) =>
      [[''], ['*.'], ['', '*.']].map((names) => repo(platform, names)),
    ),
    cluster((zone) => ({ records: [alias(`*.${zone}`, 'lb.example.net')] })),
    cluster((zone) => ({ forwards: [{ zone, to: ['10.1.0.53'] }] })),
    cluster((zone) => ({ teams: [{ name: 'shop', zones: [zone] }] })),
  ];
  // Each ordered pair gets a zone of its own, so that one start tries them all.
  const data = {};
  for (const [i, first] of publishers.entries()) {
    for (const [j, second] of publishers.entries()) {
      Object.assign(data, first(`z${i}-${j}.test`).data, second(`z${i}-${j}.test`).data);
    }
  }
  const table = [
    ['web.prod.svc.cluster.local', 'A', ['10.96.7.2']],
    ['x.z0-1.test', 'A', LB],
  ];
  await expectCluster(table, { data });
});

test('a layout just under the size limit is accepted and served', async () => {
  const bytesOf = ({ data }) => Object.entries(data).flat().join('').length;
  const layoutOf = (length) => {
    const records = Array.from({ length }, (_, n) => host(`h${1000 + n}.example.com`, '192.0.2.1'));
    return new DnsLayout({ platform: stated, records });
  };
  const perRecord = bytesOf(clusterObjects(layoutOf(1000))[0]) / 1000;
  await deploy(api, { layout: layoutOf(Math.floor(2 ** 20 / perRecord)) });
  const stored = await configMapOf(api, 'coredns-custom');
  expect(bytesOf(stored)).toBeGreaterThan(0.99 * 2 ** 20);
  await expectCluster([['h1500.example.com', 'A', ['192.0.2.1']]]);
});

test.each([true, false])(
  "kubectl's default manager erases the other repo's keys (server-side: %s)",
  async (serverSide) => {
    for (const name of ['shop.test', 'blog.test']) {
      await api.apply(recordsObject({ platform: stated, records: [host(name, '192.0.2.1')] }), {
        serverSide,
      });
    }
    await expectCluster([
      ['blog.test', 'A', ['192.0.2.1']],
      ['shop.test', 'A', 'NXDOMAIN'],
    ]);
  },
);
