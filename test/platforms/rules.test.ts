import { DnsLayout, Platform, Target } from 'cluster-dns';
import { addressAbove } from '../../lib/dns/address';
import { findingsOf } from '../support/findings';
import { renderRke2Chart } from './rke2-chart';
import { captureWarnings, clusterObjects, find } from './synth';

captureWarnings();

const address = Target.addresses('192.0.2.1');
const teams = [{ name: 'shop', zones: ['shop.internal'] }];
const selfManaged = Platform.selfManaged({ clusterIp: '10.96.0.10' });
const k3s = Platform.k3s({ coreDnsVersion: 'unknown' });
const vcluster = Platform.vcluster({ clusterIp: '10.96.3.4', coreDnsVersion: 'unknown' });
const hosts = (count) =>
  Array.from({ length: count }, (_, n) => ({
    name: `host${n}.example.com`,
    cluster: Target.addresses(`10.9.${n >> 8}.${n & 255}`),
  }));
const fired = (props) => findingsOf(props).map(({ rule }) => rule);

/** A rule, a layout that it reports, and the least change that satisfies it. */
const outside = [{ name: 'db.example.com', cluster: Target.hostname('pg.example.net') }];

const cases = [
  ['missing-cluster-ip', { platform: { kind: 'selfManaged' } }, { platform: selfManaged }],
  [
    'above-cluster-domain',
    { platform: k3s, forwards: [{ zone: 'local', to: ['10.1.0.53'] }] },
    { platform: Platform.rke2({ coreDnsVersion: 'unknown' }) },
  ],
  [
    'above-cluster-domain',
    { platform: k3s, records: [{ name: 'local', cluster: address }] },
    { records: [{ name: 'nas.local', cluster: address }] },
  ],
  [
    'team-server-address',
    { platform: Platform.vcluster({ coreDnsVersion: 'unknown' }), teams },
    { platform: vcluster },
  ],
  [
    'team-server-address',
    { platform: Platform.k3s({ teamServerIp: '10.43.0.10', coreDnsVersion: 'unknown' }), teams },
    { platform: Platform.k3s({ teamServerIp: '10.43.0.53', coreDnsVersion: 'unknown' }) },
  ],
  [
    'team-server-address',
    { platform: Platform.k3s({ teamServerIp: '127.0.0.1', coreDnsVersion: 'unknown' }), teams },
    { teams: [] },
  ],
  [
    'assumed-service-range',
    { platform: Platform.eksAddon({ coreDnsVersion: 'unknown' }), teams },
    { platform: Platform.eksAddon({ clusterIp: '172.20.0.10', coreDnsVersion: 'unknown' }) },
  ],
  ['team-service-needs-create', { platform: vcluster, teams }, { platform: k3s }],
  [
    'team-owns-search-domain',
    { teams, pods: { searches: ['eu.shop.internal'] } },
    { pods: { searches: ['other.internal'] } },
  ],
  [
    'imported-snippets',
    { platform: Platform.selfManaged({ clusterIp: '10.96.0.10', importSnippets: true }) },
    { platform: selfManaged },
  ],
  ['platform-memory', { platform: k3s, records: hosts(700) }, { records: hosts(300) }],
  [
    'platform-memory',
    { platform: k3s, records: hosts(700) },
    { platform: Platform.aks({ coreDnsVersion: 'unknown' }) },
  ],
  [
    'platform-memory',
    { platform: k3s, records: hosts(700) },
    { platform: Platform.k3s({ coreDnsVersion: '1.13.1' }) },
  ],
  [
    'alias-hides-failure',
    { platform: k3s, records: outside },
    { platform: Platform.k3s({ coreDnsVersion: '1.11.3' }) },
  ],
  [
    'alias-hides-failure',
    { platform: Platform.k3s({ coreDnsVersion: '1.11.1' }), records: outside },
    { records: hosts(1) },
  ],
  [
    'reload-needs-api',
    { platform: Platform.eksAddon({ coreDnsVersion: 'unknown' }), records: hosts(1) },
    { platform: Platform.eksAddon({ coreDnsVersion: '1.12.3' }) },
  ],
  ['needs-server-side-apply', { platform: k3s, records: hosts(300) }, { records: hosts(200) }],
  ['needs-server-side-apply', { records: hosts(2000) }, { records: hosts(1000) }],
  ['output-too-large', { platform: k3s, records: hosts(1200) }, { records: hosts(900) }],
  ['output-too-large', { records: hosts(8000) }, { records: hosts(4000) }],
  [
    'output-too-large',
    { platform: Platform.eksAddon({ coreDnsVersion: 'unknown' }), records: hosts(8000) },
    { records: hosts(4000) },
  ],
  [
    'output-too-large',
    { platform: Platform.rke2({ coreDnsVersion: 'unknown' }), records: hosts(5000) },
    { records: hosts(2500) },
  ],
];

test.each(cases)('%s (%#)', (rule: string, props: object, mended: object) => {
  expect(fired(props)).toContain(rule);
  expect(fired({ ...props, ...mended })).not.toContain(rule);
});

describe('a setting that a platform cannot deliver', () => {
  const settings = {
    upstreams: { upstreams: { forceTcp: true } },
    cache: { cache: { maxTtl: 60 } },
    kubernetes: { kubernetes: { ttl: 1 } },
    queryLog: { queryLog: 'all' },
    'rawCorefile.rootBlock': { rawCorefile: { rootBlock: 'any' } },
    'rawCorefile.externalPlugins': { rawCorefile: { externalPlugins: ['redis'] } },
  };
  const root = ['upstreams', 'cache', 'kubernetes'];
  const build = ['rawCorefile.externalPlugins'];
  const overrides = ['queryLog', 'rawCorefile.rootBlock'];

  test.each([
    [selfManaged, []],
    [Platform.rke2({ coreDnsVersion: 'unknown' }), []],
    [Platform.eksAddon({ coreDnsVersion: 'unknown' }), build],
    [k3s, [...root, ...build]],
    [Platform.aks({ coreDnsVersion: 'unknown' }), [...root, ...build]],
    [vcluster, [...root, ...overrides, ...build]],
    [Platform.coreDnsCustom({ coreDnsVersion: 'unknown' }), [...root, ...overrides]],
    [Platform.coreDnsCustom({ overrides: true, coreDnsVersion: 'unknown' }), root],
  ])('is an error on %j', (platform, refused) => {
    const errors = Object.values(settings)
      .flatMap((setting) => findingsOf({ platform, ...setting }))
      .filter(({ severity }) => severity === 'error');
    expect(errors.map(({ rule, subject }) => [rule, subject])).toEqual(
      refused.map((subject) => ['unsupported-on-platform', subject]),
    );
  });

  test("comes with the platform's own way", () => {
    const [{ fix }] = findingsOf({ platform: k3s, upstreams: ['10.0.0.2'] });
    expect(fix).toMatch(/forwards.*--resolv-conf.*Platform\.selfManaged/);
  });
});

test.each([
  [{ kind: 'k3s', importSnippets: true }, 'unknown-prop'],
  [{ ...selfManaged, teamServerIp: '10.96.0.11' }, 'unknown-prop'],
  [{ kind: 'aks', port: 8053 }, 'unknown-prop'],
  [Platform.coreDnsCustom({ hostsFile: '/etc/a b', coreDnsVersion: 'unknown' }), 'invalid-value'],
  [{ kind: 'gce' }, 'invalid-value'],
  [{ kind: 'gke' }, 'missing-prop'],
])('the platform %j is refused', (platform, rule) => {
  expect(fired({ platform })).toEqual([rule]);
});

test("the size that the rules take for RKE2 covers its values and the chart's Corefile", () => {
  const records = hosts(2500);
  const layout = new DnsLayout({ platform: Platform.rke2({ coreDnsVersion: 'unknown' }), records });
  const { message } = layout.warnings.find(({ rule }) => rule === 'needs-server-side-apply');
  const estimate = Number(/(\d+) KiB/.exec(message)[1]) * 1024;
  const config = find(clusterObjects(layout), 'HelmChartConfig', 'rke2-coredns');
  const real = Math.max(JSON.stringify(config).length, renderRke2Chart(config).Corefile.length);
  expect(estimate).toBeGreaterThanOrEqual(real);
  expect(estimate).toBeLessThan(real * 1.3);
});

test.each([
  ['10.43.0.10', '10.43.0.11'],
  ['10.96.3.255', '10.96.4.0'],
  ['fd00:96::ffff', 'fd00:96::1:0'],
])('the address after %s is %s', (first, next) => {
  expect(addressAbove(first, 1)).toBe(next);
});
