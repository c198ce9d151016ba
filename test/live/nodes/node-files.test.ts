import { nodeFiles, type NodeFilesOptions, Platform, Target } from 'cluster-dns';
import { layoutOf, selfManaged } from '../../nodes/synth';
import {
  eventually,
  gatewayAddress,
  gatewayAddress6,
  type Host,
  resolveOn,
  startHost,
  startUpstream,
  stopEverything,
  unpackedPath,
} from '../harness';
import { startNetworkManager } from './network-manager';
import { startResolved, UPLINKS } from './resolved';

const props = {
  zones: { public: ['example.com'] },
  forwards: [{ zone: 'corp.example', to: ['10.1.0.53'] }],
  teams: [{ name: 'payments', zones: ['payments.internal'] }],
  records: ['*.apps.example.com', 'db.example.com', 'example.com'].map((name) => ({
    name,
    cluster: Target.addresses(['10.96.0.80']),
  })),
};
const OWN = [
  'registry.images.svc.cluster.local',
  'shop.apps.example.com',
  'db.example.com',
  'git.corp.example',
  'db.payments.internal',
];
const PUBLIC = ['www.example.com', 'registry.k8s.io'];
const table = (names: string[], data: string) => names.map((name) => ({ name, type: 'A', data }));

/** A node on which, as with kube-proxy, a rule redirects the Service's address to a server elsewhere. */
async function startNode(clusterIp = '10.96.0.10') {
  const ipv6 = clusterIp.includes(':');
  const outside = await startUpstream({
    records: table([...PUBLIC, 'late.example.com'], '192.0.2.1'),
  });
  const many = Array.from({ length: 200 }, (_, n) =>
    table(['many.payments.internal'], `10.9.0.${n}`),
  );
  const cluster = await startUpstream({
    address: ipv6 ? gatewayAddress6 : '10.244.9.9',
    records: [...table(OWN, '10.96.0.80'), ...many.flat()],
  });
  const host = await startHost();
  const redirect = [
    '-t',
    'nat',
    '-A',
    'OUTPUT',
    '-d',
    clusterIp,
    '-j',
    'DNAT',
    '--to',
    cluster.address,
  ];
  await host.run([ipv6 ? 'ip6tables' : 'iptables', ...redirect]);

  async function expectSplit() {
    await eventually(async () => expect(await resolveOn(host, OWN[0])).toEqual(['10.96.0.80']));
    outside.clearQuestions();
    for (const name of OWN) expect(await resolveOn(host, name)).toEqual(['10.96.0.80']);
    for (const name of PUBLIC) expect(await resolveOn(host, name)).toEqual(['192.0.2.1']);
    const asked = ({ questions }: typeof outside) =>
      [...new Set(questions.map(({ name }) => name))].sort();
    expect([asked(cluster), asked(outside)]).toEqual([[...OWN].sort(), [...PUBLIC].sort()]);
    // Too long for UDP.
    expect(await resolveOn(host, 'many.payments.internal')).toHaveLength(200);

    cluster.goSilent();
    expect(await resolveOn(host, 'late.example.com')).toEqual(['192.0.2.1']);
    expect(asked(cluster)).not.toContain('late.example.com');
    cluster.resume();
  }
  return {
    host,
    expectSplit,
    layout: layoutOf({ ...props, platform: selfManaged({ clusterIp }) }),
  };
}

const nameserversOf = async (host: Host, path = '') =>
  (await host.readFile(path)).match(/(?<=^nameserver ).*/gm);

afterEach(() => stopEverything());

describe('systemd-resolved', () => {
  test.each(['10.96.0.10', 'fd00:96::a'])(
    'sends only the zones of the layout to %s',
    async (address) => {
      const { host, layout, expectSplit } = await startNode(address);
      const files = nodeFiles(layout);
      const resolved = await startResolved(host, files);
      await resolved.start();
      await expectSplit();
      expect(await nameserversOf(host, files.kubelet.settings.resolvConf)).toEqual([
        gatewayAddress,
      ]);
      expect(await host.readFile(UPLINKS)).not.toContain('cluster.local');
    },
  );

  test('the routing takes effect where resolved was bypassed, outlives it, and goes away whole', async () => {
    const { host, layout } = await startNode();
    await host.writeFile(
      '/etc/systemd/resolved.conf.d/resolved-off.conf',
      '[Resolve]\nDNSStubListener=no\n',
    );
    const resolved = await startResolved(host, nodeFiles(layout), UPLINKS);
    const network = async () =>
      (await host.run('ip -o link; ip rule; ip -4 route show table all')).stdout;
    const before = await network();

    await resolved.start();
    await resolved.start();
    await resolved.restartResolved();
    await eventually(async () => expect(await resolveOn(host, OWN[0])).toEqual(['10.96.0.80']));
    expect(await nameserversOf(host, UPLINKS)).toEqual([gatewayAddress]);
    await resolved.stop();
    expect(await network()).toBe(before);
    await eventually(async () => expect(await resolveOn(host, OWN[1])).toEqual([]));
    expect(await resolveOn(host, PUBLIC[0])).toEqual(['192.0.2.1']);
  });

  test('takes as many zones as are accepted, beside those of another layout', async () => {
    const { host, layout } = await startNode();
    const forwards = Array.from({ length: 255 }, (_, n) => ({
      zone: `z${n}.example`,
      to: ['10.1.0.53'],
    }));
    const other = nodeFiles(layoutOf({ name: 'other', clusterDomain: 'other.local', forwards }));
    const resolved = await startResolved(host, nodeFiles(layout));
    await resolved.start();
    await resolved.run(`set -- up\n${other.files[0].content}`);
    expect((await resolved.run('resolvectl domain')).stdout.match(/~z\d+/g)).toHaveLength(255);
    await eventually(async () => expect(await resolveOn(host, OWN[0])).toEqual(['10.96.0.80']));
  });

  test('systemd accepts the unit', async () => {
    const { files } = nodeFiles(layoutOf());
    const host = await startHost();
    const resolved = await startResolved(host, nodeFiles(layoutOf()));
    const unit = files.find(({ path }) => path.endsWith('.service'))?.path;
    const analyze = unpackedPath('systemd', 'usr/bin/systemd-analyze');
    const units = `SYSTEMD_UNIT_PATH=${unpackedPath('systemd', 'lib/systemd/system')}`;
    const verdict = await resolved.run(`${units} ${analyze} verify --recursive-errors=no ${unit}`);
    expect(verdict).toEqual({ code: 0, stdout: '', stderr: '' });
  });
});

test("NetworkManager sends only the layout's zones to cluster DNS, also after cloud-init's dns=none", async () => {
  const { host, layout, expectSplit } = await startNode();
  const { files, kubelet } = nodeFiles(layout, { resolver: 'networkmanager-dnsmasq' });
  await host.writeFile('/etc/NetworkManager/conf.d/99-cloud-init.conf', '[main]\ndns=none\n');
  for (const { path, content } of files) await host.writeFile(path, content);
  await startNetworkManager(host);
  await expectSplit();
  expect(await nameserversOf(host, '/etc/resolv.conf')).toEqual(['127.0.0.1']);
  expect(await nameserversOf(host, kubelet.settings.resolvConf)).toEqual([gatewayAddress]);
});

describe('cloud-init', () => {
  const python = ['/usr/bin/python3', '-B'];
  const env = { PYTHONPATH: unpackedPath('cloud-init', 'usr/lib/python3/dist-packages') };
  const check = async (host: Host, text: string) => {
    await host.writeFile('/run/user-data', text);
    const schema = [unpackedPath('cloud-init', 'usr/bin/cloud-init'), 'schema'];
    return host.run([...python, ...schema, '--config-file=/run/user-data'], { env, check: false });
  };

  test.each<[Platform, NodeFilesOptions]>([
    [selfManaged(), {}],
    [
      Platform.k3s({ coreDnsVersion: '1.14.7' }),
      { resolver: 'networkmanager-dnsmasq', nameservers: ['10.0.0.2'] },
    ],
    [Platform.eksAddon({ coreDnsVersion: '1.14.7' }), { resolver: 'none' }],
  ])('its schema check accepts the fragment for %j and %j', async (platform, options) => {
    const { cloudInit } = nodeFiles(layoutOf({ platform }), options);
    const verdict = await check(await startHost(), cloudInit);
    expect(verdict).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('Valid cloud-config'),
    });
  });

  test('that check does refuse a wrong fragment', async () => {
    const wrong = nodeFiles(layoutOf()).cloudInit.replaceAll('permissions:', 'mode:');
    expect(await check(await startHost(), wrong)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('write_files'),
    });
  });

  test("it adds the fragment to the user's own part, and writes the same files", async () => {
    const { cloudInit, files, commands } = nodeFiles(layoutOf(props));
    const own = '#cloud-config\nruncmd: [[join]]\nwrite_files: [{path: /etc/own, content: kept}]\n';
    const host = await startHost();
    const program = `
import json, sys
from cloudinit import helpers
from cloudinit.config.cc_write_files import write_files
from cloudinit.handlers.cloud_config import CloudConfigPartHandler
handler = CloudConfigPartHandler(helpers.Paths({}))
handler.cloud_buf = {}
for part in sys.argv[1:]:
    handler._merge_part(part, {})
write_files("files", handler.cloud_buf["write_files"], "root:root")
print(json.dumps(handler.cloud_buf["runcmd"]))`;
    const { stdout } = await host.run([...python, '-c', program, own, cloudInit], { env });
    expect(JSON.parse(stdout)).toEqual([['join'], ...commands]);
    for (const { path, content } of [...files, { path: '/etc/own', content: 'kept' }]) {
      expect(await host.readFile(path)).toBe(content);
    }
  });
});
