import { DnsLayout, eksAddonConfigurationValues, Platform, Target } from 'cluster-dns';
import { parse } from 'yaml';
import { captureWarnings, clusterObjects, errorsOf, find, rulesOf } from './synth';

const warnings = captureWarnings();
const records = [{ name: 'a.example.com', cluster: Target.addresses('192.0.2.1') }];
const teams = [{ name: 'shop', zones: ['shop.internal'] }];
const on = (platform, more = {}) =>
  new DnsLayout({ platform: { coreDnsVersion: '1.14.7', ...platform }, records, ...more });
const idsOf = (objects) =>
  objects.map(({ kind, metadata }) => `${kind} ${metadata.namespace}/${metadata.name}`);

test.each([
  [Platform.k3s({ namespace: 'dns' }), ['ConfigMap kube-system/coredns-custom']],
  [Platform.aks(), ['ConfigMap kube-system/coredns-custom']],
  [Platform.vcluster(), ['ConfigMap kube-system/coredns-custom']],
  [Platform.rke2({ namespace: 'dns' }), ['HelmChartConfig kube-system/rke2-coredns']],
  [Platform.coreDnsCustom({ namespace: 'dns', configMapName: 'extra' }), ['ConfigMap dns/extra']],
  [Platform.eksAddon(), []],
])('on %j only the hook is written', (platform, ids) => {
  expect(idsOf(clusterObjects(on(platform)))).toEqual(ids);
});

test('the team server is not behind kube-dns, and takes its own run props', () => {
  const props = { teamServer: { replicas: 3 }, imageRegistry: 'mirror.example.com' };
  const objects = clusterObjects(on(Platform.aks(), { teams }), props);
  const { spec } = find(objects, 'Deployment', 'cluster-dns-teams');
  expect(spec.replicas).toBe(3);
  expect(spec.template.metadata.labels['k8s-app']).toBeUndefined();
  expect(spec.template.spec.containers[0].image).toMatch(/^mirror\.example\.com\//);
  expect(find(objects, 'Service', 'cluster-dns-teams').spec.clusterIP).toBe('10.0.0.11');
});

test("RKE2's other chart values are kept beside ours", () => {
  const [{ spec }] = clusterObjects(on(Platform.rke2()), { helmValues: { replicaCount: 3 } });
  expect(parse(spec.valuesContent)).toMatchObject({ replicaCount: 3, servers: expect.any(Array) });
});

test.each([
  [Platform.k3s(), { helmValues: {} }, 'unsupported-on-platform'],
  [Platform.rke2(), { helmValues: { servers: [] } }, 'invalid-value'],
  [Platform.rke2(), { helmValues: ['a'] }, 'invalid-value'],
  [Platform.rke2(), { helmValues: { a: 'x'.repeat(2 ** 20) } }, 'output-too-large'],
  [
    Platform.selfManaged({ clusterIp: '10.96.0.10' }),
    { teamServer: {} },
    'unsupported-on-platform',
  ],
  [
    Platform.k3s({ kubernetesVersion: '1.29' }),
    { teamAdmissionPolicy: true },
    'unsupported-on-platform',
  ],
  [Platform.k3s(), { teamPublishers: { shpo: [] } }, 'unknown-team'],
  [
    Platform.k3s(),
    { teamPublishers: { shop: [{ kind: 'ServiceAccount', name: 'ci' }] } },
    'missing-prop',
  ],
])('a prop that cannot work is refused (%#)', (platform, props, rule) => {
  expect(rulesOf(() => clusterObjects(on(platform, { teams }), props))).toEqual([rule]);
});

describe('the EKS add-on', () => {
  const layout = on(Platform.eksAddon({ coreDnsVersion: '1.12.4' }));
  const valuesOf = (options) => JSON.parse(eksAddonConfigurationValues(layout, options));
  const corefile = expect.stringContaining('a.example.com:53');

  test('ClusterDns says how the records travel, until it is told that they do', () => {
    clusterObjects(layout, { addonIsConfigured: true });
    expect(warnings).toEqual([]);
    clusterObjects(layout);
    expect(warnings).toEqual([expect.stringMatching(/add-on's configuration.*EksCoreDnsAddon/)]);
  });

  test('the values have only the keys that were asked for', () => {
    expect(valuesOf(undefined)).toEqual({ corefile });
    expect(valuesOf({ replicas: 3, values: { computeType: 'Fargate' } })).toEqual({
      corefile,
      replicaCount: 3,
      computeType: 'Fargate',
    });
    expect(valuesOf({ autoscaling: { maxReplicas: 8 } })).toEqual({
      corefile,
      autoScaling: { enabled: true, maxReplicas: 8 },
    });
  });

  test.each([
    [layout, { replicas: 3, autoscaling: {} }, 'would both set'],
    [layout, { autoscaling: { minReplicas: 1 } }, 'out of range'],
    [layout, { autoscaling: { minReplicas: 9, maxReplicas: 8 } }, 'above maxReplicas'],
    [layout, { values: { corefile: '' } }, 'the library sets'],
    [layout, { values: { a: '${TfToken[TOKEN.1]}' } }, 'deploy time'],
    [on(Platform.eksAddon({ coreDnsVersion: '1.8.7' })), { autoscaling: {} }, 'no autoscaling'],
    [on(Platform.k3s()), {}, 'the layout is for k3s'],
  ])('bad options are refused (%#)', (given, options, message) => {
    expect(errorsOf(() => eksAddonConfigurationValues(given, options))).toMatchObject([
      { message: expect.stringContaining(message) },
    ]);
  });
});

describe('a whole Corefile', () => {
  // Too old for views, so that records share a block, and aliases a loop guard.
  const platform = Platform.eksAddon({ coreDnsVersion: '1.11.1' });
  const corefileOf = (more) => JSON.parse(eksAddonConfigurationValues(on(platform, more))).corefile;
  const matches = (text, pattern) => Array.from(text.matchAll(pattern), ([, part]) => part);

  test("a maxNegativeTtl of 0 becomes 1, since CoreDNS's cache refuses 0", () => {
    const corefile = corefileOf({ cache: { maxNegativeTtl: 0 } });
    expect(new Set(matches(corefile, /denial \d+ (\d+)/g))).toEqual(new Set(['1']));
  });

  test('records that share a block deny a type for the shortest of their TTLs', () => {
    const corefile = corefileOf({
      records: [20, 10].map((ttl) => ({ ...records[0], name: `h${ttl}.example.com`, ttl })),
    });
    expect(new Set(matches(corefile, /authority .* (\d+) IN SOA/g))).toEqual(new Set(['10']));
  });

  test('a Service has its own limit in the loop guard, ahead of a suffix that covers it', () => {
    const corefile = corefileOf({
      records: [
        { name: '*.prod.example.com', cluster: Target.suffix('prod.svc.cluster.local') },
        { name: 'web.example.com', cluster: Target.service({ name: 'web', namespace: 'prod' }) },
      ],
    });
    expect(matches(corefile, /forward (\S+)\.svc\.cluster\.local /g)).toEqual(['web.prod', 'prod']);
  });
});

test.each([
  [
    ['10.1.0.1', '10.1.0.2', '10.1.0.3'],
    ['10.1.0.1', '10.1.0.2', '10.1.0.3'],
  ],
  [['10.1.0.1', '10.1.0.2', '10.1.0.3', '10.1.0.4'], ['10.96.0.11']],
])('kube-dns takes three upstreams at most, so for %j it asks %j', (upstreams, asked) => {
  const objects = clusterObjects(on(Platform.gke({ clusterIp: '10.96.0.10' }), { upstreams }));
  expect(JSON.parse(find(objects, 'ConfigMap', 'kube-dns').data.upstreamNameservers)).toEqual(
    asked,
  );
});

test.each([
  [255 * 1024 - 100, []],
  [256 * 1024 - 100, [expect.stringContaining('[needs-server-side-apply]')]],
])(
  'the warning about client-side apply leaves room for metadata, at %i bytes',
  (bytes, expected) => {
    const sizeWith = (length) => {
      const [{ spec }] = clusterObjects(on(Platform.rke2()), {
        helmValues: { a: 'x'.repeat(length) },
      });
      return JSON.stringify(spec).length;
    };
    sizeWith(bytes - sizeWith(1));
    expect(warnings.filter((line) => line.includes('server-side'))).toEqual(expected);
  },
);

test.each([
  ['1.14.4', '/etc/cluster-dns/teams/shop '],
  ['1.14.5', '/etc/cluster-dns/teams/shop/..data/ '],
])('CoreDNS %s scans %s', (coreDnsVersion, folder) => {
  const objects = clusterObjects(on(Platform.k3s({ coreDnsVersion }), { teams }));
  expect(find(objects, 'ConfigMap', 'cluster-dns-teams').data.Corefile).toContain(folder);
});

describe('the Corefile can be read', () => {
  const platform = Platform.selfManaged({ clusterIp: '10.96.0.10', coreDnsVersion: '1.14.7' });
  const linesOf = (records) =>
    find(
      clusterObjects(new DnsLayout({ platform, records })),
      'ConfigMap',
      'cluster-dns',
    ).data.Corefile.split('\n');

  test('three records add at most 60 lines, with a comment for each', () => {
    const lines = linesOf([
      { name: '*.apps.example.com', cluster: Target.service({ name: 'web', namespace: 'prod' }) },
      { name: 'db.example.com', cluster: Target.hostname('pg.example.net') },
      { name: 'nas.example.com', cluster: Target.addresses('192.0.2.7') },
    ]);
    expect(lines.length - linesOf([]).length).toBeLessThanOrEqual(60);
    expect(lines.filter((line) => line.startsWith('#'))).toEqual([
      '# *.apps.example.com -> web.prod.svc.cluster.local',
      '# db.example.com -> pg.example.net',
      '# nas.example.com -> 192.0.2.7',
    ]);
  });

  test("a record's text stays out of its comment", () => {
    const lines = linesOf([{ name: 'a.example.com', cluster: Target.text('x\n}\nimport y') }]);
    expect(lines.filter((line) => line.startsWith('#'))).toEqual(['# a.example.com -> TXT']);
  });
});
