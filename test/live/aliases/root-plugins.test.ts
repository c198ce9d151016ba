import { Target } from 'cluster-dns';
import { coreDnsWithout, eventually, gatewayAddress, startHost } from '../harness';
import { lookUp } from '../platforms/stand-in';
import { current, OUTSIDE, PUBLIC, service, useWorld, WEB } from './world';

// What goes by the client in the root block holds for every name: `acl`, `dns64`, metrics and the log.

const world = useWorld();
const FIXED = ['192.0.2.1'];
const props = {
  records: [
    { name: '*.apps.example.org', cluster: service('web') },
    { name: 'db.example.org', cluster: Target.hostname('lb.example.net') },
    { name: '*.mirror.example.org', cluster: Target.suffix('example.net') },
    { name: 'fixed.example.org', cluster: Target.addresses(FIXED) },
  ],
  teams: [
    { name: 'shop', zones: ['shop.internal'] },
    { name: 'site', zones: ['example.com'], undeclared: 'upstream' },
  ],
  published: {
    shop: [{ name: 'web.shop.internal', cluster: service('web') }],
    site: [{ name: 'cart.example.com', cluster: service('web') }],
  },
};
const TO_SERVICES = ['a.apps.example.org', 'web.shop.internal', 'cart.example.com'];
const ANSWERS = {
  ...Object.fromEntries(TO_SERVICES.map((name) => [name, WEB])),
  'db.example.org': OUTSIDE,
  'lb.mirror.example.org': OUTSIDE,
  'fixed.example.org': FIXED,
  'www.example.com': PUBLIC,
  'wiki.corp.example': ['10.1.0.1'],
};
const repo = [
  { name: 'service.repo.example.org', cluster: service('web') },
  { name: 'host.repo.example.org', cluster: Target.hostname('lb.example.net') },
  { name: 'fixed.repo.example.org', cluster: Target.addresses(FIXED) },
];
const OF_REPO = { [repo[0].name]: WEB, [repo[1].name]: OUTSIDE, [repo[2].name]: FIXED };

const answersOf = async (server, names, type = 'A') =>
  Object.fromEntries(
    await Promise.all(names.map(async (name) => [name, await lookUp(server, name, type)])),
  );

/** The names for which `client` gets an address. */
async function openTo(client, server, names) {
  const { stdout } = await client.run(['dig', '+noall', '+answer', `@${server.address}`, ...names]);
  return stdout.split('\n').filter((line) => /\sA\s/.test(line));
}

// From 1.14.2, `acl` sees a query after `rewrite`.
describe.each([
  ['self-managed', current],
  ['self-managed', '1.13.1'],
  ['self-managed', coreDnsWithout('view')],
  ['k3s', current],
  ['k3s', '1.13.1'],
])('on %s with CoreDNS %s', (platform, version) => {
  const expected = { ...ANSWERS, ...(platform === 'k3s' && OF_REPO) };
  const names = Object.keys(expected);
  const serve = (rootBlock) =>
    world.serve(platform, {
      ...props,
      version,
      repo: platform === 'k3s' && repo,
      rawCorefile: { rootBlock },
    });

  test('an acl admits its clients to every name, and others to none', async () => {
    const outsider = await startHost({ address: '10.250.0.9' });
    world.running.push(outsider);
    // The test process is 10.250.0.254, and servers start from 10.250.0.100.
    const { dns, objects } = await serve(
      'acl {\n allow net 10.96.0.0/16 10.250.0.64/26 10.250.0.128/25\n block\n}',
    );
    expect(await answersOf(dns, names)).toEqual(expected);
    const reserved = new Set(JSON.stringify(objects).match(/[\w.]+\.cluster-dns\.invalid(?=:53)/g));
    const detours = [...reserved].flatMap((zone) =>
      [
        'web.prod.svc.cluster.local',
        'lb.example.net',
        'cart.-.example.com.a',
        'lb.-.example.net.a',
      ].map((name) => `${name}.${zone}`),
    );
    expect(reserved.size).toBeGreaterThan(0);
    expect(await openTo(outsider, dns, [...names, ...detours])).toEqual([]);
  });

  test("an acl on Services holds for the layout's aliases of them, and for no other name", async () => {
    const { dns } = await serve(`acl cluster.local {\n block net ${gatewayAddress}\n}`);
    const closed = ['a.apps.example.org', 'web.prod.svc.cluster.local.default.cluster-dns.invalid'];
    for (const name of closed) expect([name, await lookUp(dns, name)]).not.toEqual([name, WEB]);
    const open = ['db.example.org', 'fixed.example.org', 'www.example.com'];
    expect(await answersOf(dns, open)).toEqual(
      Object.fromEntries(open.map((name) => [name, ANSWERS[name]])),
    );
  });

  test('dns64 gives an IPv6 client an address for every name', async () => {
    const { dns } = await serve('dns64 {\n prefix 64:ff9b::/96\n}');
    const translated = (address) => {
      const [a, b, c, d] = address.split('.').map(Number);
      return `64:ff9b::${((a << 8) | b).toString(16)}:${((c << 8) | d).toString(16)}`;
    };
    // Of an app repo's records, only an alias of a Service passes the root block for its client.
    const asked = names.filter((name) => !/^(host|fixed)\.repo\./.test(name));
    expect(await answersOf(dns.address6, asked, 'AAAA')).toEqual(
      Object.fromEntries(asked.map((name) => [name, expected[name].map(translated)])),
    );
    expect(await lookUp(dns, 'b.apps.example.org', 'AAAA')).toEqual([]);
  });
});

test.each(['self-managed', 'k3s'])(
  'on %s, a query for an alias of a host name counts once',
  async (platform) => {
    const { dns } = await world.serve(platform, {
      records: [{ name: '*.cdn.example.org', cluster: Target.hostname('lb.example.net') }],
    });
    const count = async () => {
      const metrics = await (await fetch(`http://${dns.address}:9153/metrics`)).text();
      const series = metrics.matchAll(/^coredns_dns_requests_total\{.*type="A".*\} (\d+)/gm);
      return [...series].reduce((sum, [, value]) => sum + Number(value), 0);
    };
    for (let n = 0; n < 20; n++)
      expect(await lookUp(dns, `q${n % 10}.cdn.example.org`)).toEqual(OUTSIDE);
    await eventually(async () => expect(await count()).toBe(20));
  },
);

test.each([current, coreDnsWithout('view')])(
  "on %s, the query log has an app repo's records",
  async (version) => {
    const { dns } = await world.serve('k3s', { version, queryLog: 'all', repo });
    expect(await answersOf(dns, Object.keys(OF_REPO))).toEqual(OF_REPO);
    for (const name of Object.keys(OF_REPO)) {
      await eventually(() =>
        expect(dns.logs()).toMatch(new RegExp(`${gatewayAddress}:.*"A IN ${name}`)),
      );
    }
    expect(dns.logs()).not.toMatch(/No files matching.*repo-lines/);
  },
);
