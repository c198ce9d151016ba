import { DnsLayout, eksAddonConfigurationValues, NodeCache, Platform, Target } from 'cluster-dns';
import fc from 'fast-check';
import { folderWith, runCli } from '../cli/run-cli';
import { captureWarnings, clusterObjects } from '../platforms/synth';
import { acceptedProps, platforms, runs } from '../support/layouts';
import { attempt } from '../support/findings';

// A layout and `check` on that layout's output judge the same configuration, so they must agree.

captureWarnings();

/** The layout's warnings that `check` has too, each with `check`'s id for it. */
const IN_CHECK = {
  'long-negative-cache': 'negative-caching',
  'mixed-upstreams': 'mixed-upstreams',
};

async function checkOutput(layout) {
  const { kind, coreDnsVersion = '1.13.1' } = layout.toJSON().platform;
  const items = clusterObjects(layout);
  const cwd = folderWith({
    ...(items.length > 0 && {
      'all.json': JSON.stringify({ apiVersion: 'v1', kind: 'List', items }),
    }),
    ...(kind === 'eksAddon' && { 'addon.json': eksAddonConfigurationValues(layout) }),
  });
  const named = kind === 'coreDnsCustom' ? [] : ['--platform', kind];
  const flags = [...named, '--coredns-version', coreDnsVersion, '--json'];
  const { stdout, stderr } = await runCli(['check', '.', ...flags], { cwd });
  expect(stderr).toBe('');
  return JSON.parse(stdout).findings.filter(({ rule }) => rule !== 'not-checked');
}

async function expectAgreement(layout) {
  const findings = await checkOutput(layout);
  const expected = layout.warnings.flatMap(({ rule }) => IN_CHECK[rule] ?? []);
  const unexpected = findings.filter(({ rule }) => !expected.includes(rule));
  // `check` reads no dnsmasq, and knows a cache's block for Services only as cluster.local.
  const { nodes, clusterDomain } = layout.toJSON();
  const seesCache =
    !nodes.cache || (nodes.cache.kind === 'coreDns' && clusterDomain === 'cluster.local');
  const missing = expected
    .filter((id) => seesCache || id !== 'negative-caching')
    .filter((id) => findings.every(({ rule }) => rule !== id));
  expect({ unexpected, missing }).toEqual({ unexpected: [], missing: [] });
}

const one = fc.constantFrom;
const seconds = one(0, 4, 10, 11, 20, 3600);
const servers = fc.uniqueArray(
  one('168.63.129.16', '10.1.0.53', '169.254.169.253', '100.64.0.2', '8.8.8.8', '2620:fe::fe'),
  { minLength: 1, maxLength: 3 },
);
const optional = (fields) => fc.record(fields, { requiredKeys: [], noNullPrototype: true });

/** Each is added to a layout if its platform takes it. */
const changes = fc.tuple(
  optional({ kubernetes: optional({ ttl: seconds }) }),
  optional({ cache: optional({ maxTtl: seconds, maxNegativeTtl: seconds, serveStale: seconds }) }),
  optional({ upstreams: servers }),
  optional({ forwards: servers.map((to) => [{ zone: 'corp.test', to }]) }),
);

const cases = ['1.8.4', '1.13.1'].flatMap((coreDnsVersion) =>
  platforms({ coreDnsVersion }).map((platform) => [platform.kind, coreDnsVersion, platform]),
);

test.each(cases)('on %s with CoreDNS %s', (_kind, _version, platform) =>
  fc.assert(
    fc.asyncProperty(acceptedProps({ platform, withRoute53: false }), changes, (given, more) => {
      // Additions alone do not tell `check` the cluster domain, so it would take "local" to hold it.
      const forwards = given.forwards.filter(({ zone }) => zone !== 'local');
      const props = more.reduce(
        (sofar, change) => {
          const changed = { ...sofar, ...change };
          return attempt(changed) instanceof DnsLayout ? changed : sofar;
        },
        { ...given, forwards },
      );
      return expectAgreement(new DnsLayout(props));
    }),
    runs(8),
  ),
);

const selfManaged = Platform.selfManaged({ clusterIp: '10.96.0.10' });
const records = [{ name: 'db.example.com', cluster: Target.addresses('192.0.2.1') }];
const local = { cache: NodeCache.dnsmasq({ localCoreDns: true }) };

test.each([
  ['a long TTL for Services', { kubernetes: { ttl: 20 } }, ['long-negative-cache']],
  ['a long TTL that no cache keeps', { kubernetes: { ttl: 20 }, cache: { maxTtl: 0 } }, []],
  ["Azure's resolver beside a private one", { upstreams: ['168.63.129.16', '10.1.0.53'] }, []],
  [
    "Azure's resolver beside a public one",
    { upstreams: ['168.63.129.16', '8.8.8.8'] },
    ['mixed-upstreams'],
  ],
  [
    'a node cache under another cluster domain',
    { nodes: { cache: NodeCache.coreDns() }, clusterDomain: 'k8s.test' },
    [],
  ],
  [
    'a CoreDNS on each node beside the one of k3s',
    { platform: Platform.k3s({ coreDnsVersion: '1.13.1' }), nodes: local },
    [],
  ],
  [
    'a raw block on the port of a CoreDNS on each node',
    { nodes: local, rawCorefile: { serverBlocks: 'raw.test {\n  whoami\n}' } },
    [],
  ],
])('on %s', async (_title, props, rules) => {
  const layout = new DnsLayout({ platform: selfManaged, records, ...props });
  expect(layout.warnings.map(({ rule }) => rule).filter((rule) => rule in IN_CHECK)).toEqual(rules);
  await expectAgreement(layout);
});
