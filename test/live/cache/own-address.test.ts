// Runs alone: it times fail-overs.
import { DnsLayout, NodeCache, nodeFiles, Platform } from 'cluster-dns';
import { eventually } from '../harness';
import { expectQuestionTable, questionProps, startQuestionWorld } from '../questions';
import * as lab from './cluster';
import { expectOwnCaches, expectQuickFailover } from './expectations';

// Under nftables. The cluster's CoreDNS first is ours, then stands in for that of k3s: another
// owner's Deployment and kube-dns Service, which import coredns-custom.

jest.setTimeout(300_000);
// The layouts here give the warnings that the unit tests check.
beforeAll(() => void jest.spyOn(console, 'warn').mockImplementation());

const CACHE_IP = '10.96.0.12';
const platformDns = lab.selfManaged({ name: 'platform' }, { importSnippets: true });
const onK3s = (cache, options = {}) =>
  new DnsLayout({
    platform: Platform.k3s(lab.platformOptions(options)),
    ...questionProps,
    nodes: { cache },
  });

let cluster;
let clients;
const startClients = () => Promise.all([1, 2].map((node) => cluster.startClient({ node })));
const kubeDns = async () => (await cluster.get(['service/kube-dns', '-n', 'kube-system'])).spec;

beforeAll(async () => {
  cluster = await lab.startCacheCluster('nftables');
  await startQuestionWorld(cluster);
}, 400_000);

test('self-managed pods use their own cache with no change on the node', async () => {
  const nodes = { cache: NodeCache.dnsmasq({ localCoreDns: true }) };
  await lab.deploy(cluster, lab.selfManaged({ name: 'platform', nodes }));
  await expectOwnCaches(cluster, await startClients());
  await expectQuickFailover(cluster, 'hung');
});

describe('where the platform owns kube-dns', () => {
  let before;
  beforeAll(async () => {
    await lab.deploy(cluster, platformDns);
    await lab.deploy(cluster, onK3s(undefined));
    before = await kubeDns();
    const layout = onK3s(NodeCache.dnsmasq({ localCoreDns: true }));
    await lab.deploy(cluster, layout);
    const { clusterDNS } = nodeFiles(layout, { resolver: 'none' }).kubelet.settings;
    await Promise.all([1, 2].map((n) => cluster.restartKubelet(n, { clusterDNS })));
    clients = await startClients();
  }, 400_000);

  test("pods use their node's cache through the kubelet's setting", async () => {
    await expectOwnCaches(cluster, clients);
    expect(await kubeDns()).toEqual(before);
  });

  test("the platform's records resolve through it", () =>
    eventually(() => expectQuestionTable(CACHE_IP)));

  test("another node's cache stands in for a killed one", () =>
    expectQuickFailover(cluster, 'killed', { address: CACHE_IP }));

  test('before Kubernetes 1.34, the second nameserver stands in for a hung cache', async () => {
    await lab.deploy(cluster, onK3s(NodeCache.coreDns(), { kubernetesVersion: '1.33' }));
    await expectOwnCaches(cluster, clients);
    const [pod] = await lab.cachePods(cluster);
    await lab.signalCache(cluster, pod, 'SIGSTOP', ['coredns']);
    expect(await clients[0].resolve('shop.apps.example.com.')).toEqual(['10.96.7.1']);
    // The liveness probe brings it back.
    await eventually(async () => {
      const [{ status }] = await lab.cachePods(cluster);
      return status.containerStatuses.some(
        ({ name, restartCount }) => name === 'coredns' && restartCount > 0,
      );
    });
    await expectOwnCaches(cluster, clients);
  });

  test('switched off, it leaves nothing, and pods that still list it resolve', async () => {
    await lab.deploy(cluster, onK3s(undefined));
    const kinds = 'daemonsets,services,configmaps,serviceaccounts,clusterroles,clusterrolebindings';
    const { stdout } = await cluster.kubectl(['get', kinds, '-A', '-o', 'name']);
    expect(stdout).not.toContain('node-dns-cache');
    expect(await clients[1].resolve('shop.apps.example.com.')).toEqual(['10.96.7.1']);
  });
});
