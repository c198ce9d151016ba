// Runs alone: it counts lost queries.
import { DnsLayout, Platform } from 'cluster-dns';
import { captureWarnings } from '../../platforms/synth';
import { eventually, startCluster, startUpstream } from '../harness';
import { expectNoLoss } from '../steady-load';
import { deploy } from './command';
import { host, imageOf, version } from './world';

const platform = Platform.selfManaged({ clusterIp: '10.96.0.10', coreDnsVersion: version });
const base = { platform, records: [host('db.test', 1), host('www.shop.test', 2)] };
let cluster;
let client;
captureWarnings();

const state = async () =>
  (
    await cluster.get(['-n', 'kube-system', 'configmap/cluster-dns', 'deployment/coredns'])
  ).items.map(({ data, spec }) => data ?? spec);
const withoutLoss = (title, steps) =>
  expectNoLoss(title, client, ['db.test A', 'www.shop.test A'], steps);

beforeAll(async () => {
  await startUpstream({ records: [] });
  cluster = await startCluster();
  await cluster.loadCoreDnsImage(imageOf(version));
  await deploy(cluster, { layout: new DnsLayout(base) });
  client = await cluster.startClient();
  await eventually(async () => expect(await client.resolve('db.test.')).toHaveLength(1));
});

test.each([
  ['crash', { env: { ROLLS: 'pods' } }, /has stopped since the change.*Unknown directive 'absent'/],
  ['cannot get their image', { image: `mirror.test/typo:v${version}` }, /cannot get its image/],
])('a change whose new pods %s is put back', async (title, props, cause) => {
  const before = await state();
  const rawCorefile = { serverBlocks: 'x.test:53 {\n  absent\n}', externalPlugins: ['absent'] };
  await withoutLoss(`new pods ${title}`, async () => {
    const { code, output } = await deploy(
      cluster,
      { layout: new DnsLayout({ ...base, rawCorefile }), ...props },
      { check: false },
    );
    expect({ code, output }).toEqual({ code: 1, output: expect.stringMatching(cause) });
  });
  expect(await state()).toEqual(before);
});

test('a name moves to a new team, whose files the pods have before its zone', async () => {
  const layout = new DnsLayout({
    platform,
    records: [base.records[0]],
    teams: [{ name: 'shop', zones: ['shop.test'] }],
  });
  await deploy(cluster, { grant: layout.team('shop'), records: [base.records[1]] });
  await withoutLoss('a new team', () => deploy(cluster, { layout }));
});
