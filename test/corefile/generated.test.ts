import { Testing } from 'cdk8s';
import { DnsLayout, NodeCache, Platform, Target } from 'cluster-dns';
import { ClusterDns, DnsRecords } from 'cluster-dns/cdk8s';
import { runCli } from '../cli/run-cli';
import { questionProps } from '../live/questions';

const selfManaged = (coreDnsVersion) =>
  Platform.selfManaged({ clusterIp: '10.96.0.10', coreDnsVersion });
const many = Array.from({ length: 300 }, (_, n) => ({
  name: `${n % 2 ? '*.' : ''}app${n}.many.example`,
  cluster:
    n % 3 ? Target.hostname(`lb${n % 7}.example.net`) : Target.addresses([`10.9.0.${n % 250}`]),
}));
const teams = [{ name: 'payments', zones: ['payments.internal'] }];

test.each<[string, Platform, object]>([
  ['self-managed', selfManaged('1.8.4'), { teams }],
  ['self-managed', selfManaged('1.13.1'), { records: many, queryLog: 'failures' }],
  ['self-managed', selfManaged('1.14.7'), { teams, nodes: { cache: NodeCache.coreDns() } }],
  ['k3s', Platform.k3s({ coreDnsVersion: '1.13.1' }), { teams }],
  ['aks', Platform.aks({ coreDnsVersion: '1.13.1' }), {}],
  ['rke2', Platform.rke2({ coreDnsVersion: '1.13.1' }), { teams }],
])('check finds nothing in what the library writes for %s (%#)', async (name, platform, more) => {
  const chart = Testing.chart();
  new ClusterDns(chart, 'dns', {
    layout: new DnsLayout({ platform, ...questionProps }).with(more),
  });
  const stdin = JSON.stringify({ kind: 'List', items: Testing.synth(chart) });
  const { stdout, stderr } = await runCli(['check', '-', '--platform', name], { stdin });
  expect(stdout + stderr).toMatch(/^No problems found/);
});

test.each<[string, Platform]>([
  ['self-managed', selfManaged('1.13.1')],
  ['k3s', Platform.k3s({ coreDnsVersion: '1.13.1' })],
])(
  "check finds nothing in teams' records and those laid over a zone, on %s",
  async (name, platform) => {
    const layout = new DnsLayout({
      platform,
      records: [{ name: '*.example.com', cluster: Target.hostname('lb.example.net') }],
      teams: [
        ...teams,
        ...['shop', 'blog'].map((team) => ({
          name: team,
          zones: ['apps.example.com'],
          undeclared: 'upstream' as const,
        })),
      ],
    });
    const chart = Testing.chart();
    new ClusterDns(chart, 'dns', { layout });
    const cluster = Target.service({ name: 'web', namespace: 'prod' });
    const names = { shop: 'cart.apps.example.com', payments: 'payments.internal' };
    for (const [team, name] of Object.entries(names)) {
      new DnsRecords(chart, team, { grant: layout.team(team), records: [{ name, cluster }] });
    }
    const stdin = JSON.stringify({ kind: 'List', items: Testing.synth(chart) });
    const { stdout, stderr } = await runCli(['check', '-', '--platform', name], { stdin });
    expect(stdout + stderr).toMatch(/^No problems found/);
  },
);

test('check finds nothing in a cluster without upstreams', async () => {
  const chart = Testing.chart();
  const records = [
    { name: 'db.example.com', cluster: Target.addresses(['10.9.0.1']) },
    { name: '*.apps.example.com', cluster: Target.service({ name: 'web', namespace: 'prod' }) },
  ];
  const layout = new DnsLayout({ platform: selfManaged('1.13.1'), upstreams: 'none', records });
  new ClusterDns(chart, 'dns', { layout });
  const stdin = JSON.stringify({ kind: 'List', items: Testing.synth(chart) });
  expect((await runCli(['check', '-'], { stdin })).stdout).toMatch(/^No problems found/);
});
