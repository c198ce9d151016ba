import { DnsLayout, NodeCache, Platform, Target } from 'cluster-dns';
import { parse } from 'yaml';
import { captureWarnings, clusterObjects, find } from '../../platforms/synth';
import {
  addressesOf,
  ask,
  coreDnsVersion,
  eventually,
  startApiServer,
  startUpstream,
} from '../harness';
import {
  expectAnswers,
  expectQuestionTable,
  questionProps,
  startQuestionWorld,
} from '../questions';
import { NODE_LOCAL } from './kube-dns';
import { CLUSTER_IP, lookUp, servePlatform } from './stand-in';
import * as team from './team-questions';

// The platforms on which pods ask something else first: GKE's kube-dns, and NodeLocal DNSCache.

const options = { clusterIp: CLUSTER_IP, coreDnsVersion: coreDnsVersion() };
const nodes = { cache: NodeCache.existing({ address: NODE_LOCAL }) };
const gke = Platform.gke(options);
const INGRESS = ['10.96.7.1'];
const PUBLIC = ['203.0.113.1'];
const apps = questionProps.records[0];

let apiServer;
let upstream;
let running;
captureWarnings();

beforeAll(async () => {
  apiServer = await startApiServer();
  ({ upstream } = await startQuestionWorld(apiServer));
  await team.createTeamLoop(apiServer);
});
afterEach(() => running?.stop());

async function serve(props, more = undefined) {
  const layout = new DnsLayout(props);
  running = await servePlatform(apiServer, layout, more?.(layout));
  return running;
}

test.each([
  ['GKE with its NodeLocal DNSCache', { platform: gke, nodes }],
  [
    'an existing cache on a self-managed cluster',
    { platform: Platform.selfManaged(options), nodes },
  ],
  ['an existing cache on k3s', { platform: Platform.k3s(options), nodes }],
])('%s answers the question tables', async (_, props) => {
  const { dns } = await serve({ ...team.withQuestionProps, ...props }, (layout) => ({
    configMaps: team.teamConfigMaps(layout),
  }));
  await team.expectTeamTable(dns);
  await expectQuestionTable(dns);
});

test('a cache that the layout does not know of gives the public address', async () => {
  const props = { platform: Platform.k3s(options), records: [apps] };
  const { dns } = await serve(props, () => ({ nodeLocal: (text) => text }));
  expect(await lookUp(dns, 'x.apps.example.com')).toEqual(PUBLIC);
});

test.each([
  ['GKE, two addresses', { platform: gke }, (address) => [address, `${address}:53`]],
  ['GKE, with options', { platform: gke }, (address) => ({ to: [address], forceTcp: true })],
  ['an existing cache', { platform: Platform.selfManaged(options), nodes }, (address) => [address]],
])("the layout's upstreams answer other names: %s", async (_, props, upstreamsAt) => {
  const other = await startUpstream({
    records: ['a.test', 'apps.example.com'].map((name) => ({ name, type: 'A', data: '192.0.2.9' })),
  });
  const { dns } = await serve({ ...props, records: [apps], upstreams: upstreamsAt(other.address) });
  await expectAnswers(dns, [
    ['a.test', 'A', ['192.0.2.9']],
    ['apps.example.com', 'A', ['192.0.2.9']],
    ['x.apps.example.com', 'A', INGRESS],
  ]);
  await other.stop();
});

test('so many names that their stub domains are merged still resolve, as do their siblings', async () => {
  const records = Array.from({ length: 150 }, (_, n) => ({
    name: `h${n}.example.com`,
    cluster: Target.addresses(`192.0.2.${n}`),
  }));
  const forwards = [{ zone: 'wiki.example.com', to: ['10.1.0.53'] }];
  const { dns, objects } = await serve({ platform: gke, records, forwards });
  const { stubDomains } = find(objects, 'ConfigMap', 'kube-dns').data;
  expect(Object.keys(JSON.parse(stubDomains))).toEqual(['wiki.example.com', 'example.com']);
  await expectAnswers(dns, [
    ['h149.example.com', 'A', ['192.0.2.149']],
    ['www.example.com', 'A', PUBLIC],
    ['wiki.example.com', 'A', 'NXDOMAIN'],
  ]);
});

test('on GKE, only the records fail without our server, and it never asks kube-dns', async () => {
  const { forwards } = questionProps;
  const { dns, zoneServer } = await serve({ platform: gke, forwards, records: [apps] });
  const fromServer = `INPUT -s ${await sourceOf(zoneServer)} -p udp --dport 53`;
  await dns.run(`iptables -A ${fromServer} -j DROP`);
  upstream.clearQuestions();
  expect(await lookUp(dns, 'x.apps.example.com')).toEqual(INGRESS);
  expect(await lookUp(dns, 'x.apps.example.com', 'MX')).toEqual(['5 public.example.net']);
  expect(upstream.questions.filter(({ name }) => name === 'x.apps.example.com')).toHaveLength(1);
  expect((await dns.run('iptables -L INPUT -vnx')).stdout).toMatch(/^\s*0\s+0 DROP/m);

  zoneServer.signal('SIGKILL');
  await eventually(() => !zoneServer.running());
  await expectAnswers(dns, [
    ['wiki.corp.example', 'A', ['10.1.0.10']],
    ['www.example.com', 'A', PUBLIC],
    ['web.prod.svc.cluster.local', 'A', ['10.96.7.2']],
  ]);
  const failed = ask(dns, 'y.apps.example.com', 'A', { timeout: 1000 });
  expect(await failed.then(addressesOf, () => [])).toEqual([]);
});

test.each([
  ['the public address', undefined, PUBLIC],
  ['the record, through upstreams with an option', { policy: 'sequential' }, INGRESS],
])('on GKE, an ExternalName Service and then its target give %s', async (_, option, addresses) => {
  const upstreams = option && { to: [upstream.address], ...option };
  const { dns } = await serve({ platform: gke, records: [apps], upstreams });
  expect(await lookUp(dns, 'inward.prod.svc.cluster.local')).toEqual(addresses);
  expect(await lookUp(dns, 'api.apps.example.com')).toEqual(addresses);
});

async function sourceOf(host) {
  return /src (\S+)/.exec((await host.run(`ip route get ${CLUSTER_IP}`)).stdout)[1];
}

test("RKE2's own cache gets the zones through the chart", async () => {
  const { dns } = await serve({ ...questionProps, platform: Platform.rke2(options) }, (layout) => {
    const made = clusterObjects(layout, { helmValues: { nodelocal: { enabled: true } } });
    const values = parse(find(made, 'HelmChartConfig', 'rke2-coredns').spec.valuesContent);
    // As the chart's nodelocal.corefile.generated does.
    const keys = values.nodelocal.extraClusterDomains.map((zone) => ` ${zone}:53`).join('');
    return { made, nodeLocal: (text) => text.replace('cluster.local:53', `$&${keys}`) };
  });
  await expectQuestionTable(dns);
});

test("Gardener's node cache answers the tables from its copy of the blocks", async () => {
  const platform = Platform.coreDnsCustom({ ...options, port: 8053 });
  const { dns } = await serve({ ...team.withQuestionProps, platform }, (layout) => {
    const made = clusterObjects(layout);
    // As gardener/coredns-config-adapter does at 4410ef8f, for blocks whose plugins the cache has.
    const copied = Object.entries<string>(find(made, 'ConfigMap', 'coredns-custom').data)
      .flatMap(([key, text]) => (key.endsWith('.server') ? text : []))
      .join('')
      .replaceAll(':8053 {', `:53 {\nbind ${NODE_LOCAL} ${CLUSTER_IP}`);
    expect(copied).not.toMatch(/^\s*(view|file|auto)\b/m);
    return { made, configMaps: team.teamConfigMaps(layout), nodeLocal: (text) => text + copied };
  });
  await team.expectTeamTable(dns);
  await expectQuestionTable(dns);
});

test.each([
  ['self-managed', { platform: Platform.selfManaged(options) }],
  ['RKE2 with an existing cache', { platform: Platform.rke2(options), nodes }],
  ['GKE', { platform: gke }],
])("with upstreams: 'none', nothing leaves the cluster: %s", async (_, props) => {
  upstream.clearQuestions();
  const { forwards } = questionProps;
  const layout = { ...props, forwards, records: [apps], upstreams: 'none' };
  const { dns } = await serve(layout);
  const table = [
    ['x.apps.example.com', 'A', INGRESS],
    ['web.prod.svc.cluster.local', 'A', ['10.96.7.2']],
    ['wiki.corp.example', 'A', ['10.1.0.10']],
    ['apps.example.com', 'A', 'NXDOMAIN'],
    ['y.apps.example.com', 'MX', 'NXDOMAIN'],
    ['lb.example.net', 'A', 'NXDOMAIN'],
    ['1.2.0.192.in-addr.arpa', 'PTR', 'NXDOMAIN'],
  ];
  await expectAnswers(dns, table);
  expect(upstream.questions).toEqual([]);
  expect(new DnsLayout(layout as never).resolve('lb.example.net').outcome).toBe('no-such-name');
});

test('cert-manager finds a delegated challenge and its zone beneath a wildcard', async () => {
  const { dns } = await serve({ platform: Platform.k3s(options), records: [apps] });
  const ofType = async (server, name, type) =>
    (await ask(server, name, type)).answers.filter(
      (each) => each.type === type && each.name === name,
    );
  // Its followCNAMEs, then its FindZoneByFqdn, then the check of the token.
  async function solve(server, name) {
    const [alias] = await ofType(server, name, 'CNAME');
    if (alias) return solve(server, String(alias.data));
    const zones = name.split('.').map((_, at, labels) => labels.slice(at).join('.'));
    const soas = await Promise.all(zones.map((zone) => ofType(server, zone, 'SOA')));
    return { name, zone: soas.flat()[0]?.name, tokens: await lookUp(server, name, 'TXT') };
  }
  for (const name of [
    '_acme-challenge.shop.apps.example.com',
    '_acme-challenge.apps.example.com',
  ]) {
    expect(await solve(dns, name)).toEqual(await solve(upstream, name));
  }
  expect(await solve(dns, '_acme-challenge.shop.apps.example.com')).toMatchObject({
    name: 'shop.acme.example.net',
    tokens: ['delegated'],
  });
});
