import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { DnsLayout, eksAddonConfigurationValues, Platform, Target } from 'cluster-dns';
import { captureWarnings, clusterObjects, find } from '../../platforms/synth';
import { startApply } from '../apply/command';
import { coreDnsVersion, eventually, run, startCluster, which } from '../harness';
import {
  expectAnswers,
  expectQuestionTable,
  questionProps,
  startQuestionWorld,
} from '../questions';
import { copyOfTemplate } from '../templates';
import { deleteConfigMap, deploy } from './repo';
import { CLUSTER_IP, lookUp } from './stand-in';
import * as team from './team-questions';

// One real cluster: first with a CoreDNS of ours, then with one that stands in for the EKS add-on.

const options = { clusterIp: CLUSTER_IP, coreDnsVersion: coreDnsVersion() };
const LB = ['198.51.100.1', '198.51.100.2'];
const layoutOn = (platform) =>
  new DnsLayout({
    platform,
    ...questionProps,
    records: [...questionProps.records, ...team.recordsIntoTeams],
    teams: team.teams,
  });

let cluster;
let client;
let upstream;
captureWarnings();

beforeAll(async () => {
  cluster = await startCluster();
  await cluster.loadCoreDnsImage(`registry.k8s.io/coredns/coredns:v${coreDnsVersion()}`);
  ({ upstream } = await startQuestionWorld(cluster));
  await team.createTeamLoop(cluster);
  client = await cluster.startClient();
});

const inSystem = (...args) => cluster.kubectl(['-n', 'kube-system', ...args]);
const publish = (layout, name, records = team.teamRecords[name]) =>
  deploy(cluster, { grant: layout.team(name), records });
const resolves = (name, addresses) =>
  eventually(async () => expect(await client.resolve(name)).toEqual(addresses));

/** Each pod with its count of restarts. */
async function pods(selector) {
  const { items } = await cluster.get(['-n', 'kube-system', 'pods', '-l', selector]);
  return items.map(({ metadata, status }) => [
    metadata.uid,
    status.containerStatuses?.[0].restartCount,
  ]);
}

async function replaceEveryPod(deployment, selector) {
  await inSystem('delete', 'pods', '-l', selector, '--now');
  await cluster.rollout('kube-system', `deployment/${deployment}`);
}

/** The same promises hold whichever CoreDNS mounts the teams' ConfigMaps. */
function teamTests(layout, deployment, selector) {
  test('five teams publish from their own apps, and go live without a restart', async () => {
    const before = await pods(selector);
    expect(before).toHaveLength(2);
    expect(await client.resolve('db.payments.internal')).toEqual([]);
    expect(await client.resolve('local.example.com')).toEqual(expect.arrayContaining(LB));

    await Promise.all(team.teams.map(({ name }) => publish(layout, name)));
    await team.expectTeamTable(CLUSTER_IP);
    await expectQuestionTable(CLUSTER_IP);
    await resolves('db.payments.internal', ['192.0.2.10', '2001:db8::10']);
    await resolves('es.search.internal', [...LB, '2001:db8::80']);
    await resolves('7.pr.payments.internal', ['10.96.7.2']);

    const moved = { name: 'db.eu.payments.internal', cluster: Target.addresses('192.0.2.21') };
    await publish(layout, 'payments-eu', [moved]);
    await resolves(moved.name, ['192.0.2.21']);
    expect(await pods(selector)).toEqual(before);
  });

  test('a corrupt, empty or deleted ConfigMap harms only its team, after every pod restarts', async () => {
    const replaceData = (name, value) =>
      inSystem(
        ...['patch', 'configmap', `cluster-dns-team-${name}`, '--type=json'],
        `--patch=${JSON.stringify([{ op: 'replace', path: '/data', value }])}`,
      );
    await replaceData('shop', { 'shop.example.com.zone': '} NONSENSE "' });
    await replaceData('search', {});
    await deleteConfigMap(cluster, 'cluster-dns-team-payments-eu');
    await replaceEveryPod(deployment, selector);

    const unharmed = team.teamQuestions.filter(
      ([name]) => /payments\.internal$/.test(name) && !/^inner|\.eu\./.test(name),
    );
    await eventually(() => expectAnswers(CLUSTER_IP, unharmed, { timeout: 2000 }));
    await expectQuestionTable(CLUSTER_IP);
    for (const name of ['www.shop.example.com', 'es.search.internal', 'db.eu.payments.internal']) {
      expect(await lookUp(CLUSTER_IP, name)).toMatch(/^(SERVFAIL|REFUSED)$/);
    }

    await publish(layout, 'payments-eu');
    await resolves('db.eu.payments.internal', ['192.0.2.20']);
  });
}

describe('self-managed', () => {
  const platform = Platform.selfManaged({ ...options, importSnippets: true });
  const layout = layoutOn(platform);

  beforeAll(() => deploy(cluster, { layout }));

  teamTests(layout, 'coredns', 'k8s-app=kube-dns');

  test("a pod fetches the template's Ingress host in the cluster, and the zone is as before throughout", async () => {
    const folder = copyOfTemplate('app-team');
    const zone = {
      platform,
      teams: [{ name: 'shop', zones: ['example.com'], undeclared: 'upstream' }],
    };
    const granted = new DnsLayout(zone);
    await deleteConfigMap(cluster, 'cluster-dns-team-shop');
    await deploy(cluster, { layout: new DnsLayout({ platform }) });
    await cluster.rollout('kube-system', 'deployment/coredns');
    writeFileSync(join(folder, 'grant.json'), JSON.stringify(granted.team('shop')));
    await cluster.kubectl(['create', 'namespace', 'shop']);
    // Stands in for the ingress controller.
    const labels = { app: 'traefik' };
    const controller = await cluster.startClient({ namespace: 'ingress', labels });
    await controller.exec('echo the cart > /tmp/index.html && httpd -h /tmp -p 80');
    const ports = [{ name: 'http', port: 80 }];
    await cluster.kubectl([
      '-n',
      'ingress',
      'patch',
      'service',
      'traefik',
      '--type=merge',
      `--patch=${JSON.stringify({ spec: { selector: labels, ports } })}`,
    ]);

    const image = 'live.test/curl:1';
    await cluster.loadImage(image, {
      busybox: true,
      cmd: ['sleep', 'infinity'],
      files: { '/usr/bin/curl': which('curl') },
    });
    const browser = await cluster.startClient({
      spec: { containers: [{ name: 'client', image }] },
    });

    const challenge = '_acme-challenge.cart.example.com';
    upstream.addRecords([
      { name: 'cart.example.com', type: 'A', data: '203.0.113.1' },
      { name: challenge, type: 'TXT', data: 'token' },
    ]);
    const seen = new Set();
    let isDone = false;
    const watching = (async () => {
      while (!isDone) {
        const questions = `www.example.com A ${challenge} TXT`;
        await sleep(100);
        seen.add((await client.exec(`dig +short ${questions}`, { check: false })).stdout);
      }
    })();
    try {
      await deploy(cluster, { layout: granted });
      await cluster.rollout('kube-system', 'deployment/coredns');
      expect(await client.resolve('cart.example.com')).toEqual(['203.0.113.1']);
      await run('node --import tsx main.ts', { cwd: folder });
      const applied = startApply(`npx --no-install cluster-dns apply ${folder}/dist`, cluster.env);
      expect(await applied.ended).toEqual({
        code: 0,
        output: expect.stringContaining('Confirmed'),
      });
      await resolves('cart.example.com', ['10.96.7.1']);
      await eventually(async () => {
        const { stdout } = await browser.exec('curl -sS -m 2 http://cart.example.com');
        expect(stdout).toBe('the cart\n');
      });
    } finally {
      isDone = true;
      await watching;
    }
    expect([...seen]).toEqual(['203.0.113.1\n"token"\n']);
  });

  test("existing snippets and an app repo's keys are imported on request", async () => {
    const answer = (zone, address) =>
      `template IN A ${zone} {\n  answer "{{ .Name }} 5 IN A ${address}"\n}\n`;
    await cluster.apply({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name: 'coredns-custom', namespace: 'kube-system' },
      data: {
        'old.override': answer('root.test', '192.0.2.41'),
        'old.server': `block.test:53 {\n${answer('block.test', '192.0.2.42')}}\n`,
      },
    });
    const records = [{ name: '*.repo.test', cluster: Target.hostname('v4.example.net') }];
    await deploy(cluster, { platform, publisher: 'shop', records });
    await resolves('a.root.test', ['192.0.2.41']);
    await resolves('a.block.test', ['192.0.2.42']);
    await resolves('a.repo.test', ['198.51.100.4']);
  });
});

describe('the EKS add-on', () => {
  const layout = layoutOn(Platform.eksAddon(options));

  /** As the add-on does: a Deployment that mounts the Corefile from the values, and nothing else. */
  async function installAddon() {
    const { corefile, replicaCount } = JSON.parse(
      eksAddonConfigurationValues(layout, { replicas: 1 }),
    );
    const plain = new DnsLayout({ name: 'addon', platform: Platform.selfManaged(options) });
    const objects = clusterObjects(plain, { replicas: replicaCount });
    find(objects, 'ConfigMap', 'cluster-dns').data.Corefile = corefile;
    await cluster.apply(objects, { fieldManager: 'eks' });
    await cluster.rollout('kube-system', 'deployment/coredns');
    await eventually(async () => expect(await pods('k8s-app=kube-dns')).toHaveLength(1));
  }

  beforeAll(async () => {
    await inSystem('delete', 'configmaps', '-l', 'cluster-dns/team');
    await deleteConfigMap(cluster, 'coredns-custom');
    await inSystem(
      'delete',
      'deployments,services,configmaps,serviceaccounts,pdb,clusterroles,clusterrolebindings',
      '-l',
      'app.kubernetes.io/instance=default',
    );
    await inSystem('delete', 'pods', '-l', 'k8s-app=kube-dns', '--now');
    await installAddon();
    await deploy(cluster, { layout });
    await cluster.rollout('kube-system', 'deployment/cluster-dns-teams');
    await resolves('v4.example.com', ['198.51.100.4']);
  });

  teamTests(layout, 'cluster-dns-teams', 'app.kubernetes.io/name=cluster-dns-teams');
});
