import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { NodeCache } from 'cluster-dns';
import { parse } from 'yaml';
import { layout as template } from '../../../examples/self-managed/layout';
import { folderWith, runCli } from '../../cli/run-cli';
import { deploy } from '../cache/cluster';
import * as live from '../harness';
import { copyOfTemplate, forTestedCoreDns } from '../templates';
import { image } from './objects';

// The deploy job of the self-managed template, on a runner that reaches only the API server and AWS.

const root = join(__dirname, '../../..');
let cluster;

beforeAll(async () => {
  await live.startUpstream({
    records: [{ name: 'lb.example.net', type: 'A', data: '198.51.100.1' }],
  });
  await live.startUpstream({
    address: '10.1.0.53',
    records: [{ name: 'corp.example', type: 'A', data: '10.1.0.1' }],
  });
  cluster = await live.startCluster();
  await cluster.loadCoreDnsImage(image);
  await cluster.loadBusyboxImage('docker.io/library/busybox:1.37.0');
  await cluster.createService({ name: 'traefik', namespace: 'ingress' });
});

test('the pipeline deploys and verifies from outside the cluster', async () => {
  // The runner has a /run of its own, so it does not see the scratch folders.
  const cwd = folderWith({});
  cpSync(copyOfTemplate('self-managed'), cwd, { recursive: true });
  const job = parse(readFileSync(join(cwd, '.github/workflows/dns.yaml'), 'utf8')).jobs.deploy;
  expect(job['runs-on']).toBe('ubuntu-latest');
  const runner = await live.startHost();
  for (const range of ['10.96.0.0/16', '10.244.0.0/16']) {
    await runner.run(`ip route add unreachable ${range}`);
  }

  // In place of `npm ci`: this checkout's command. The Route53 half has a test of its own.
  const bin = folderWith({});
  const main = `exec ${root}/node_modules/.bin/tsx ${root}/lib/cli/main.ts "$@"`;
  writeFileSync(join(bin, 'cluster-dns'), `#!/bin/sh\n${main}\n`, { mode: 0o755 });
  const project = JSON.parse(readFileSync(join(cwd, 'package.json'), 'utf8'));
  project.scripts.synth = project.scripts.synth.replace(/&& cdktf .*/, '');
  writeFileSync(join(cwd, 'package.json'), JSON.stringify(project));

  const env = {
    PATH: `${bin}:${process.env.PATH}`,
    KUBECACHEDIR: join(bin, 'cache'),
    KUBECONFIG_TEXT: readFileSync(cluster.kubeconfig, 'utf8'),
    RUNNER_TEMP: bin,
    GITHUB_ENV: join(bin, 'env'),
  };
  let last;
  const isForCluster = ({ run }) => run && !/^npm ci$|gh api|terraform|--route53/.test(run);
  for (const { run } of job.steps.filter(isForCluster)) {
    const script = `set -a; touch "$GITHUB_ENV"; . "$GITHUB_ENV"; cd ${cwd}\n${run}`;
    last = await runner.run(['bash', '-ec', script], { env });
  }
  expect(last.stdout).toMatch(/(replica \S+: \d+ checks, all right[^]*){2} 0 differences/);
});

test('a dnsmasq cache on each node is asked too', async () => {
  await cluster.loadImage('registry.k8s.io/dns/k8s-dns-dnsmasq-nanny:1.26.4', {
    entrypoint: ['/dnsmasq-nanny'],
    files: { '/usr/sbin/dnsmasq': live.which('dnsmasq') },
  });
  const plain = forTestedCoreDns(template);
  const layout = plain.with({ nodes: { ...plain.toJSON().nodes, cache: NodeCache.dnsmasq() } });
  const options = { cwd: folderWith({ 'layout.json': JSON.stringify(layout) }), env: cluster.env };
  const verify = (...flags) => runCli(['verify', 'layout.json', '--cluster', ...flags], options);
  expect(await verify()).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('node cache [no-pods]'),
  });

  await deploy(cluster, layout);
  expect(await verify('--wait')).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/node cache \S+: \d+ checks, all right/),
  });
  expect(await runCli(['check', '--cluster'], options)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('1 node cache'),
  });
});
