import { DnsLayout, DnsLayoutError, NodeCache, Platform, Target } from 'cluster-dns';
import { resolve } from '../../lib/resolve';

const traefik = { name: 'traefik', namespace: 'ingress' };
const ingress = Target.endpoint('ingress');
const layout = new DnsLayout({
  platform: Platform.selfManaged({ clusterIp: '10.96.0.10' }),
  upstreams: ['10.0.0.2'],
  forwards: [
    { zone: 'corp.example', to: ['10.1.0.53'] },
    { zone: 'host.internal', to: ['10.2.0.10'], remoteZone: 'cluster.local' },
  ],
  zones: { public: ['example.com', 'example.org'], private: ['example.com'] },
  records: [
    {
      name: '*.apps.example.com',
      cluster: Target.service(traefik),
      private: ingress,
      public: ingress,
    },
    { name: 'x.deep.apps.example.com', public: Target.addresses('192.0.2.9') },
    { name: 'db.example.com', cluster: Target.hostname('pg.example.net'), ttl: 10 },
    { name: 'lab.internal', cluster: Target.addresses(['172.18.0.1', 'fd00::1']), reverse: true },
    { name: '*.prod.internal', cluster: Target.suffix('prod.svc.cluster.local') },
    {
      name: 'vpn.example.com',
      private: Target.addresses('10.0.0.7'),
      public: Target.addresses('192.0.2.7'),
    },
    { name: 'www.example.com', public: Target.addresses('192.0.2.8') },
    {
      name: 'example.org',
      public: [Target.text('v=spf1 -all'), Target.mx({ host: 'mx.example.net' })],
    },
    { name: 'vpn.example.org', public: Target.hostname('vpn.example.com') },
  ],
  teams: [
    { name: 'payments', zones: ['payments.internal'] },
    { name: 'web', zones: ['web.example.org'], views: ['public'] },
  ],
  nodes: { hostsFile: [{ name: 'registry', namespace: 'images' }, 'lab.internal'] },
});

const ask = (name, options?, from = layout) => resolve(from.model, from.names, name, options);
const services = [{ ...traefik, addresses: ['10.96.7.1'] }];
const teams = {
  payments: [
    { name: 'a.b.payments.internal', cluster: Target.hostname('lab.internal') },
    { name: 'loop.payments.internal', cluster: Target.hostname('loop.payments.internal') },
  ],
  web: [{ name: 'web.example.org', public: Target.addresses('192.0.2.20') }],
};

// prettier-ignore
test.each([
  // Pods and the search path.
  ['shop.apps.example.com', {}, { outcome: 'service', service: traefik, record: '*.apps.example.com', queries: 4 }],
  [' Shop.Apps.Example.COM. ', {}, { name: 'shop.apps.example.com', outcome: 'service', queries: 1 }],
  ['shop.apps.example.com', { ndots: 2 }, { outcome: 'service', queries: 1, assumptions: [] }],
  ['shop.apps.example.com', { nodeSearches: ['ec2.internal'] }, { outcome: 'service', queries: 5 }],
  ['shop.apps.example.com', { services }, { outcome: 'addresses', addresses: ['10.96.7.1'], assumptions: [] }],
  ['shop.apps.example.com', { services, type: 'aaaa' }, { outcome: 'no-data', type: 'AAAA' }],
  ['shop.apps.example.com', { services: [] }, { outcome: 'no-data' }],
  ['shop.apps.example.com', { type: 'HTTPS' }, { outcome: 'no-data' }],
  ['a.apps.example.com.default.svc.cluster.local.', {}, { outcome: 'no-such-name' }],
  ['web', { namespace: 'shop' }, { outcome: 'service', finalName: 'web.shop.svc.cluster.local', queries: 1 }],
  ['traefik.ingress', {}, { outcome: 'service', service: traefik, queries: 2 }],
  ['other.ingress', {}, { outcome: 'service', queries: 2 }],
  ['web.shop.svc', {}, { outcome: 'service', service: { name: 'web', namespace: 'shop' }, queries: 3 }],
  ['web.shop.svc.cluster.local', {}, { outcome: 'service', queries: 4 }],
  ['web', { services }, { outcome: 'outside', queries: 4 }],
  ['lab', { nodeSearches: ['internal'] }, { addresses: ['172.18.0.1'], assumptions: ['lab.default.svc.cluster.local does not exist.', 'lab.svc.cluster.local does not exist.'] }],
  ['web.prod.internal', {}, { outcome: 'service', service: { name: 'web', namespace: 'prod' } }],
  ['lab.internal', { type: 'AAAA' }, { outcome: 'addresses', addresses: ['fd00::1'], ttl: 30 }],
  ['lab.internal', { type: 'HTTPS' }, { outcome: 'no-data' }],
  ['lab.internal', { type: 'SVCB' }, { outcome: 'no-data' }],
  ['172.18.0.1', { type: 'PTR' }, { outcome: 'values', values: ['lab.internal'], queries: 1 }],
  // Outside the layout, and supplied.
  ['github.com', {}, { outcome: 'outside', outside: { kind: 'upstream', servers: ['10.0.0.2'] }, queries: 4 }],
  ['db.example.com', {}, { outcome: 'outside', finalName: 'pg.example.net', aliases: ['pg.example.net'], ttl: 10 }],
  ['db.example.com', { outside: { '*.example.net': Target.addresses('192.0.2.1') } }, { addresses: ['192.0.2.1'] }],
  ['db.example.com', { outside: { '*': null } }, { outcome: 'no-data' }],
  ['github.com', { outside: { '*': null } }, { outcome: 'no-such-name', queries: 4 }],
  ['wiki.corp.example', {}, { outside: { kind: 'forward', zone: 'corp.example', servers: ['10.1.0.53'] } }],
  ['web.shop.svc.host.internal', {}, { outcome: 'outside', finalName: 'web.shop.svc.cluster.local' }],
  ['a.host.internal', { type: 'MX', outside: { 'a.cluster.local': Target.mx({ host: 'b.cluster.local' }) } }, { values: ['10 b.host.internal'] }],
  ['svc.cluster.local.', { type: 'TXT' }, { outcome: 'no-such-name' }],
  ['db.payments.internal', {}, { outside: { kind: 'team', team: 'payments' } }],
  ['db.payments.internal', { teams }, { outcome: 'no-such-name' }],
  ['b.payments.internal', { teams }, { outcome: 'no-data' }],
  ['a.b.payments.internal', { teams }, { addresses: ['172.18.0.1'] }],
  ['loop.payments.internal', { teams }, { outcome: 'loop' }],
  // The upstream of pods and nodes.
  ['vpn.example.com', {}, { addresses: ['10.0.0.7'] }],
  ['vpn.example.com', { inVpc: false }, { addresses: ['192.0.2.7'] }],
  ['www.example.com', {}, { outcome: 'no-such-name' }],
  ['other.example.com', {}, { outcome: 'outside' }],
  ['shop.apps.example.com', { from: 'node' }, { outcome: 'endpoint', endpoint: 'ingress', queries: 1 }],
  ['lab.internal', { from: 'node' }, { addresses: ['172.18.0.1'], queries: 0 }],
  ['registry.images.svc.cluster.local', { from: 'node' }, { outcome: 'service', queries: 0 }],
  ['traefik.ingress.svc.cluster.local', { from: 'node' }, { outside: { kind: 'upstream', servers: [] } }],
  // Route53.
  ['shop.apps.example.com', { from: 'vpc', endpoints: { ingress: ['10.0.0.9'] } }, { addresses: ['10.0.0.9'] }],
  ['www.example.com', { from: 'vpc' }, { outcome: 'no-such-name' }],
  ['www.example.com', { from: 'internet' }, { addresses: ['192.0.2.8'], ttl: 300, queries: 1 }],
  ['vpn.example.org', { from: 'vpc' }, { addresses: ['10.0.0.7'], aliases: ['vpn.example.com'] }],
  ['vpn.example.org', { from: 'internet' }, { addresses: ['192.0.2.7'] }],
  ['deep.apps.example.com', { from: 'internet' }, { outcome: 'no-data' }],
  ['y.deep.apps.example.com', { from: 'internet' }, { outcome: 'no-such-name' }],
  ['y.deep.apps.example.com', { from: 'vpc' }, { outcome: 'endpoint' }],
  ['example.org', { from: 'internet', type: 'MX' }, { values: ['10 mx.example.net'], addresses: [] }],
  ['example.org', { from: 'internet', type: 'NS' }, { outside: { kind: 'route53' } }],
  ['web.example.org', { from: 'internet' }, { outside: { kind: 'team', team: 'web' } }],
  ['web.example.org', { from: 'internet', teams }, { addresses: ['192.0.2.20'] }],
  ['lab.internal', { from: 'internet' }, { outside: { kind: 'internet' } }],
])('%s with %j', (name, options, expected) => {
  const result = ask(name, options);
  expect(result).toMatchObject(expected);
  expect(JSON.parse(JSON.stringify(result))).toStrictEqual(result);
});

test.each([
  ['_acme-challenge.apps.example.com', 'CNAME', 'outside'],
  ['_acme-challenge.apps.example.com', 'A', 'addresses'],
  ['shop.apps.example.com', 'CNAME', 'no-data'],
  ['a._b.apps.example.com', 'CNAME', 'no-data'],
  ['_exact.example.com', 'CNAME', 'no-data'],
])(
  'only a wildcard leaves an underscored CNAME to the upstream: %s %s is %s',
  (name, type, outcome) => {
    const cluster = Target.addresses('192.0.2.1');
    const records = ['*.apps.example.com', '_exact.example.com'].map((name) => ({ name, cluster }));
    const own = new DnsLayout({ platform: Platform.k3s({ coreDnsVersion: '1.14.7' }), records });
    expect(own.resolve(`${name}.`, { type }).outcome).toBe(outcome);
  },
);

test.each([
  [30, 4],
  [2, 2],
])(
  "with a ttl of %i, an alias of a Service has the shorter of that and the Service's: %i",
  (ttl, expected) => {
    expect(layout.with({ ttl }).resolve('shop.apps.example.com.', { services }).ttl).toBe(expected);
  },
);

test('the steps go from the search path through the cache to the Service', () => {
  const cached = layout.with({ nodes: { cache: NodeCache.coreDns() }, pods: { ndots: 2 } });
  const kinds = ask('a.apps.example.com', {}, cached).steps.map(({ kind }) => kind);
  expect(kinds).toEqual(['search', 'cache', 'query', 'record', 'alias', 'kubernetes', 'reply']);
});

test.each([
  ['1.14.1', 'no-such-name'],
  ['1.14.2', 'no-data'],
])("on CoreDNS %s, NS through an alias of a team's apex is %s", (coreDnsVersion, outcome) => {
  const own = new DnsLayout({
    platform: Platform.k3s({ coreDnsVersion }),
    teams: [{ name: 'shop', zones: ['shop.internal'] }],
  });
  const shop = [
    { name: 'www.shop.internal', cluster: Target.hostname('shop.internal') },
    { name: 'shop.internal', cluster: Target.hostname('gone.example') },
  ];
  const options = { type: 'NS', teams: { shop }, outside: { 'gone.example': null } };
  expect(ask('www.shop.internal.', options, own).outcome).toBe(outcome);
});

test('raw text makes only the names that reach it unknown', () => {
  const raw = layout.with({
    rawCorefile: {
      rootBlock: 'hosts {\n 192.0.2.1 old.example\n fallthrough\n}',
      serverBlocks: '# a.example\nraw.apps.example.com:53 {\n forward . 10.9.9.9\n}',
    },
  });
  expect(ask('old.example', {}, raw).outside).toMatchObject({ kind: 'raw' });
  expect(ask('x.raw.apps.example.com', {}, raw).outside).toMatchObject({ kind: 'raw' });
  expect(ask('x.apps.example.com', {}, raw).outcome).toBe('service');
  expect(ask('lab.internal', {}, raw).outcome).toBe('addresses');
});

test.each([
  ['', {}, /empty name/],
  [undefined, {}, /name is required/],
  ['https://example.com', {}, /is a URL/],
  ['10.0.0.1', {}, /PTR/],
  ['a.example', null, /must be an object/],
  ['a.example', { from: 'laptop' }, /pod, node, vpc, internet/],
  ['a.example', { type: 'AXFR' }, /A, AAAA/],
  ['a.example', { form: 'pod' }, /Did you mean "from"/],
  ['a.example', { teams: { nobody: [] } }, /declared: payments, web/],
  ['a.example', { outside: { 'a.example': ingress } }, /Target.addresses/],
  ['a.example', { outside: [] }, /Give an object/],
])('%j with %j is refused', (name, options, message) => {
  expect(() => ask(name, options)).toThrow(DnsLayoutError);
  expect(() => ask(name, options)).toThrow(message);
});
