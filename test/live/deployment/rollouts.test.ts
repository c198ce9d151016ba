// Runs alone: it counts lost queries.
import { App, Chart } from 'cdk8s';
import { DnsLayout, Platform, Target } from 'cluster-dns';
import { Autoscaling, ClusterDns } from 'cluster-dns/cdk8s';
import { apply as applyTo } from '../apply/command';
import { coreDnsVersion, eventually, scratchFolder, startCluster, startUpstream } from '../harness';
import { expectNoLoss } from '../steady-load';

// The tests are one cluster's history, and run in this order. guides/ has the takeover from kubeadm
// and a record change.

const clusterIp = '10.96.0.10';
const secondaryClusterIp = 'fd00:96::a';
const image = `registry.k8s.io/coredns/coredns:v${coreDnsVersion()}`;
const record = (name, address) => ({ name, cluster: Target.addresses([address]), ttl: 1 });
const common = ['kubernetes.default.svc.cluster.local A', 'outside.example.net A'];
const withRecords = [...common, 'db.example.com A', 'a.apps.example.com A'];

let cluster;
let client;

function synth(props = {}) {
  const layout = new DnsLayout({
    name: 'prod',
    platform: Platform.selfManaged({
      clusterIp,
      secondaryClusterIp,
      coreDnsVersion: coreDnsVersion(),
    }),
    records: [
      record('db.example.com', '10.1.0.1'),
      {
        name: '*.apps.example.com',
        cluster: Target.service({ name: 'kubernetes', namespace: 'default' }),
      },
    ],
    teams: [{ name: 'payments', zones: ['payments.internal'] }],
  });
  const app = new App({ outdir: scratchFolder('dist') });
  const dns = new ClusterDns(new Chart(app, 'dns'), 'dns', { layout, ...props });
  app.synth();
  return dns;
}

const apply = (dns) => applyTo(dns, cluster.env);
const kubectl = (...args) => cluster.kubectl(['-n', 'kube-system', ...args]);
const get = (...args) => cluster.get(['-n', 'kube-system', ...args]);
const pods = async () => (await get('pods', '-l', 'k8s-app=kube-dns')).items;
const readiness = (pod) => pod.status.conditions?.find(({ type }) => type === 'Ready');

/** Waits until two replicas are ready, and none of `former` is left. */
const replaced = (former) =>
  eventually(
    async () => {
      const now = await pods();
      const isNew = ({ metadata }) => !former.some((pod) => pod.metadata.uid === metadata.uid);
      return (
        now.length === 2 && now.every((pod) => isNew(pod) && readiness(pod)?.status === 'True')
      );
    },
    { timeout: 180_000, interval: 500 },
  );

const secondsSince = (start) => ((performance.now() - start) / 1000).toFixed(1);

beforeAll(async () => {
  await startUpstream({ records: [{ name: 'outside.example.net', type: 'A', data: '192.0.2.1' }] });
  cluster = await startCluster({ nodes: 2, dualStack: true });
  await cluster.loadCoreDnsImage(image);
  await apply(synth());
  client = await cluster.startClient({ node: 1 });
  await cluster.rollout('kube-system', 'deployment/coredns');
  await eventually(async () => (await client.resolve('kubernetes.default')).length > 0);
});

test('answers on both addresses, over UDP and TCP', async () => {
  for (const server of [clusterIp, secondaryClusterIp]) {
    for (const transport of ['+notcp', '+tcp']) {
      await eventually(async () => {
        const { stdout } = await client.exec([
          'dig',
          '+short',
          transport,
          `@${server}`,
          'db.example.com',
        ]);
        expect(stdout).toBe('10.1.0.1\n');
      });
    }
  }
});

test('a node drain loses no query', async () => {
  const before = await pods();
  const node = before[0].spec.nodeName;
  const evicted = before.filter(({ spec }) => spec.nodeName === node);
  await expectNoLoss('node drain', client, withRecords, async () => {
    // The selector spares the pod that asks the questions.
    await kubectl('drain', node, '--pod-selector=k8s-app=kube-dns', '--timeout=120s');
    await replaced(evicted);
  });
});

test('a rolling restart loses no query, and parts the replicas that the drain left on one node', async () => {
  await kubectl('uncordon', 'node1', 'node2');
  await eventually(async () => (await get('nodes')).items.every(({ spec }) => !spec.taints));
  const former = await pods();
  await expectNoLoss('rolling restart', client, withRecords, async () => {
    const start = performance.now();
    await kubectl('rollout', 'restart', 'deployment/coredns');
    await cluster.rollout('kube-system', 'deployment/coredns');
    process.stdout.write(`rolling restart: rolled out after ${secondsSince(start)} s\n`);
    await replaced(former);
  });
  expect((await pods()).map(({ spec }) => spec.nodeName).sort()).toEqual(['node1', 'node2']);
});

test('runs without root, and with no capability but that of binding port 53', async () => {
  const { stdout } = await cluster.onNode(
    1,
    "grep -l '^Name:.coredns$' /proc/[0-9]*/status | head -1 | xargs cat",
  );
  expect(stdout).toMatch(/^Uid:\s+65532\s+65532/m);
  expect(stdout).toMatch(/^CapBnd:\s+0+(400)?$/m);
  expect(stdout).toMatch(/^NoNewPrivs:\s+1$/m);
});

test('an HPA scales it, and a later apply leaves the number alone', async () => {
  const dns = synth({ autoscaling: Autoscaling.hpa({ minReplicas: 3, maxReplicas: 5 }) });
  const replicas = async () => (await get('deployment/coredns')).spec.replicas;
  await apply(dns);
  await eventually(async () => (await replicas()) === 3, { interval: 500 });
  await apply(dns);
  expect(await replicas()).toBe(3);
});
