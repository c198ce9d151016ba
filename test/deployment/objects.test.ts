import { NodeCache, Target } from 'cluster-dns';
import { Autoscaling } from 'cluster-dns/cdk8s';
import { construct, podOf, selfManaged, synth } from './synth';

const records = (count) =>
  Array.from({ length: count }, (_, n) => ({
    name: `${n % 2 ? '*.' : ''}app${n}.example.com`,
    cluster: Target.service({ name: 'web', namespace: 'shop' }),
  }));
const onVersion = (coreDnsVersion) => ({ platform: selfManaged({ coreDnsVersion }) });

describe('memory', () => {
  const limitOf = (layout) => parseInt(podOf({}, layout).containers[0].resources.limits.memory);

  test('the first 200 records leave the pods as they are', () => {
    for (const count of [1, 2, 30, 200])
      expect(podOf({}, { records: records(count) })).toEqual(podOf());
  });

  test.each([
    ['records', { records: records(2000) }],
    ['the forwarding bound', { upstreams: { maxConcurrent: 5000 } }],
    [
      "a zone's bound",
      { forwards: [{ zone: 'corp.example', to: ['10.1.0.53'], maxConcurrent: 5000 }] },
    ],
    ['the cache', { cache: { size: 100_000 } }],
    ['teams', { teams: [{ name: 'a', zones: ['a.internal'] }] }],
  ])('the limit grows with %s', (_, layout) =>
    expect(limitOf(layout)).toBeGreaterThan(limitOf({})),
  );
});

test.each([
  ['1.10.1', undefined],
  ['1.11.1', ['NET_BIND_SERVICE']],
])('CoreDNS %s gets only the capabilities that its image needs', (version, add) => {
  expect(podOf({}, onVersion(version)).containers[0].securityContext.capabilities).toEqual({
    drop: ['ALL'],
    add,
  });
});

test.each(['1.8.4', '1.9.3', '1.9.4', '1.13.1'])(
  'a stopping %s turns unready well before it exits',
  (version) => {
    const lameduck = Number(
      /lameduck (\d+)s/.exec(
        synth({}, onVersion(version))['ConfigMap:cluster-dns'].data.Corefile,
      )[1],
    );
    const { containers, terminationGracePeriodSeconds } = podOf({}, onVersion(version));
    const patience = containers.map(
      ({ readinessProbe: probe }) => probe.periodSeconds * probe.failureThreshold,
    );
    expect(Math.min(...patience) + 4).toBeLessThanOrEqual(lameduck);
    expect(terminationGracePeriodSeconds).toBeGreaterThan(lameduck + 5);
  },
);

test('a node affinity does not undo the spread over nodes', () => {
  const pool = { key: 'pool', operator: 'In', values: ['system'] };
  const nodeAffinity = {
    requiredDuringSchedulingIgnoredDuringExecution: {
      nodeSelectorTerms: [{ matchExpressions: [pool] }],
    },
  };
  const { podAntiAffinity } = podOf().affinity;
  expect(podOf({ affinity: { nodeAffinity } }).affinity).toEqual({ nodeAffinity, podAntiAffinity });
});

test('snippets are mounted only on request, and may be missing', () => {
  const snippets = (platform) =>
    podOf({}, { platform }).volumes.filter(({ name }) => name === 'snippets');
  expect(snippets(selfManaged())).toEqual([]);
  expect(snippets(selfManaged({ importSnippets: true }))).toEqual([
    { name: 'snippets', configMap: { name: 'coredns-custom', optional: true } },
  ]);
});

test('pods are watched only to verify their names', () => {
  const watched = (podNames) =>
    synth({}, { kubernetes: { podNames } })['ClusterRole:cluster-dns'].rules[0].resources;
  expect(watched('insecure')).not.toContain('pods');
  expect(watched('verified')).toContain('pods');
});

test('the proportional autoscaler owns the number of replicas', () => {
  const objects = synth({
    autoscaling: Autoscaling.proportional({ nodesPerReplica: 8, maxReplicas: 20 }),
  });
  expect(objects['Deployment:coredns'].spec).not.toHaveProperty('replicas');
  expect(JSON.parse(objects['ConfigMap:cluster-dns-autoscaler'].data.linear)).toMatchObject({
    nodesPerReplica: 8,
    min: 2,
    max: 20,
  });
});

describe('monitoring', () => {
  test('alerts bring a ServiceMonitor that finds the metrics Service', () => {
    const objects = synth({
      alerts: { labels: { release: 'p' }, except: ['CoreDNSDown'], alertLabels: { team: 'net' } },
    });
    const { metadata, spec } = objects['ServiceMonitor:cluster-dns'];
    const service = objects['Service:cluster-dns-metrics'];
    expect(metadata.labels.release).toBe('p');
    expect(service.metadata.labels).toMatchObject(spec.selector.matchLabels);
    expect(service.spec.ports[0].name).toBe(spec.endpoints[0].port);
    const { rules } = objects['PrometheusRule:cluster-dns'].spec.groups[0];
    expect(rules.map(({ alert }) => alert)).not.toContain('CoreDNSDown');
    expect(rules[0].labels).toEqual({ severity: 'critical', team: 'net' });
  });

  test('nothing is scraped twice', () => {
    const annotationsOf = (props) =>
      synth(props)['Service:cluster-dns-metrics'].metadata.annotations;
    expect(annotationsOf({})).toMatchObject({ 'prometheus.io/scrape': 'true' });
    expect(annotationsOf({ serviceMonitor: true })).not.toHaveProperty(['prometheus.io/scrape']);
  });
});

describe('the NetworkPolicy', () => {
  const policy = (networkPolicy, layout = {}) =>
    synth({ networkPolicy }, layout)['NetworkPolicy:cluster-dns'].spec;
  const portsOf = (rules) => [
    ...new Set(rules.flatMap(({ ports }) => ports.map(({ port }) => port))),
  ];

  test('opens every port that the Corefile uses, raw text included', () => {
    const { ingress, egress } = policy(true, {
      upstreams: { to: ['tls://9.9.9.9'], tlsServerName: 'dns.example' },
      forwards: [{ zone: 'consul', to: ['[fd00::1]:8600'] }],
      rawCorefile: { serverBlocks: 'lab.example:1053 {\n  forward . 10.0.0.9:5353\n}' },
    });
    expect(portsOf(ingress)).toEqual([53, 1053, 9153]);
    expect(portsOf(egress)).toEqual([53, 853, 5353, 8600, 443, 6443]);
  });

  test('closes the metrics to an empty list', () => {
    expect(portsOf(policy({ metricsFrom: [] }).ingress)).toEqual([53]);
  });
});

describe('the apply command', () => {
  const cached = { nodes: { cache: NodeCache.coreDns() } };

  test('stays the same as the layout changes', () => {
    const commandOf = (props, layout) => construct(props, layout).applyCommand({ path: 'dist' });
    expect(commandOf({ alerts: true }, cached)).toBe(commandOf({}, {}));
  });

  test.each([
    ['Deployment:coredns', {}],
    ['DaemonSet:node-dns-cache', cached],
  ])('waits for %s, which kube-dns selects', (id, layout) => {
    const awaited = Object.entries(synth({}, layout)).filter(
      ([, { metadata }]) => metadata.labels['cluster-dns/step'] === 'wait',
    );
    expect(awaited.map(([name]) => name)).toEqual([id]);
  });
});
