import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DnsLayout, Platform, Target } from 'cluster-dns';
import { stringify } from 'yaml';
import { folderWith, runCli } from './run-cli';

const LB = 'web-0123456789abcdef.elb.us-east-1.amazonaws.com.';
const lb = Target.endpoint('lb');
const layoutOf = (more = {}) =>
  new DnsLayout({
    name: 'prod',
    platform: Platform.k3s({ coreDnsVersion: '1.14.7' }),
    zones: { public: ['example.com'] },
    managedElsewhere: [
      { name: '*.dyn.example.com', by: 'external-dns' },
      { name: 'blog.apps.example.com', by: 'hand' },
    ],
    teams: [{ name: 'shop', zones: ['shop.apps.example.com'], views: ['public'] }],
    records: [
      ...['example.com', 'www.example.com', '*.apps.example.com'].map((name) => ({
        name,
        public: lb,
      })),
      {
        name: 'example.com',
        public: [Target.text('v=spf1 "é" -all'), Target.mx({ host: 'mx.example.net' })],
      },
      {
        name: 'vpn.corp.example.com',
        public: Target.addresses(['198.51.100.1', '198.51.100.2']),
        ttl: 60,
      },
      { name: 'v6.example.com', public: Target.addresses('2001:db8::1') },
      { name: 'cdn.example.com', public: Target.hostname('cdn.example.net') },
      {
        name: 'api.example.com',
        public: Target.addresses('93.184.216.34'),
        routing: { weight: 9, healthCheck: {} },
      },
    ],
    ...more,
  });

const set = (name, Type, values, more = {}) => ({
  Name: `${name}.`,
  Type,
  TTL: 300,
  ResourceRecords: [values].flat().map((Value) => ({ Value })),
  ...more,
});
const alias = (name, DNSName = LB, Type = 'A') => ({
  Name: `${name}.`,
  Type,
  AliasTarget: { HostedZoneId: 'Z26RNL4JYFTOTI', DNSName, EvaluateTargetHealth: false },
});
const soa = (server, zone = 'example.com') =>
  set(zone, 'SOA', `${server} awsdns-hostmaster.amazon.com. 1 7200 900 1209600 86400`);
const ROUTED = { SetIdentifier: 'prod', Weight: 9, HealthCheckId: 'abc' };

/** As the layout says, in other spellings than the stack's. */
const ZONE = {
  soa: soa('ns-1.awsdns-01.org.'),
  ns: set('example.com', 'NS', 'ns-1.awsdns-01.org.'),
  apex: alias('example.com'),
  www: alias('www.example.com', `dualstack.${LB}`),
  wildcard: alias('\\052.apps.example.com'),
  txt: set('example.com', 'TXT', '"v=spf1 " "\\"\\303\\251\\" -all"'),
  mx: set('example.com', 'MX', '10 MX.example.net.'),
  vpn: set('vpn.corp.example.com', 'A', ['198.51.100.2', '198.51.100.1'], { TTL: 60 }),
  v6: set('v6.example.com', 'AAAA', '2001:0DB8:0:0:0:0:0:1'),
  cdn: set('cdn.example.com', 'CNAME', 'cdn.example.net.'),
  api: set('api.example.com', 'A', '93.184.216.34', ROUTED),
};
const exportOf = (changes = {}) => ({
  ResourceRecordSets: Object.values({ ...ZONE, ...changes }).filter(Boolean),
});

function verify(content, words = [], layout = layoutOf()) {
  const text =
    typeof content === 'string' || Buffer.isBuffer(content) ? content : JSON.stringify(content);
  const cwd = folderWith({ 'layout.json': JSON.stringify(layout), 'zone.json': text });
  return runCli(['verify', 'layout.json', '--route53', 'zone.json', ...words], { cwd });
}

async function found(content, layout?, words = []) {
  const { code, stdout } = await verify(content, ['--json', ...words], layout);
  const lines = JSON.parse(stdout).differences.map(
    ({ kind, name, type }) => `${kind} ${name} ${type}`,
  );
  expect(code).toBe(lines.length > 0 ? 1 : 0);
  return lines;
}

test.each([
  ['nothing else', {}],
  [
    "others' names and types",
    { a: set('x.example.com', 'A', '192.0.2.1'), b: set('www.example.com', 'TXT', '"x"') },
  ],
  [
    "another cluster's share",
    { a: set('api.example.com', 'A', '192.0.2.1', { SetIdentifier: 'us', Weight: 1 }) },
  ],
  ['a dual-stack alias', { a: alias('www.example.com', LB, 'AAAA') }],
  ["a certificate's challenge", { a: set('_acme-challenge.apps.example.com', 'TXT', '"x"') }],
  ["a team's name", { a: set('a.shop.apps.example.com', 'A', '192.0.2.1') }],
  ['a name that is managed elsewhere', { a: set('blog.apps.example.com', 'A', '192.0.2.1') }],
  ["a name with the wildcard's own answer", { a: alias('a.apps.example.com') }],
])('a zone with %s agrees', async (_, changes) => {
  expect(await found(exportOf(changes))).toEqual([]);
});

test.each([
  ['missing cdn.example.com CNAME', { cdn: null }],
  ['missing cdn.example.com CNAME', { cdn: set('cdn.example.com', 'A', '192.0.2.1') }],
  ['missing *.apps.example.com A', { wildcard: null }],
  ['missing api.example.com A', { api: set('api.example.com', 'A', '93.184.216.34') }],
  ['drifted cdn.example.com CNAME', { cdn: set('cdn.example.com', 'CNAME', 'old.example.net') }],
  ['drifted example.com TXT', { txt: set('example.com', 'TXT', '"V=SPF1 \\"\\303\\251\\" -all"') }],
  [
    'drifted example.com MX',
    { mx: set('example.com', 'MX', ['10 mx.example.net', '20 b.example']) },
  ],
  ['drifted vpn.corp.example.com A', { vpn: { ...ZONE.vpn, TTL: 61 } }],
  ['drifted vpn.corp.example.com A', { vpn: alias('vpn.corp.example.com') }],
  ['drifted vpn.corp.example.com AAAA', { a: set('vpn.corp.example.com', 'AAAA', '2001:db8::2') }],
  ['drifted api.example.com A', { api: { ...ZONE.api, Weight: 0 } }],
  ['drifted api.example.com A', { api: { ...ZONE.api, HealthCheckId: undefined } }],
  ['drifted www.example.com A', { www: set('www.example.com', 'A', '192.0.2.1') }],
  ['drifted example.com A', { apex: alias('example.com', `old-${LB}`) }],
  ['shadowed vpn.corp.example.com A', { a: set('corp.example.com', 'NS', 'ns.example.net.') }],
  ['shadowed *.apps.example.com A', { a: set('apps.example.com', 'NS', 'ns.example.net.') }],
  ['shadowed *.apps.example.com A', { a: set('old.apps.example.com', 'A', '192.0.2.1') }],
  ['shadowed *.apps.example.com A', { a: set('_acme-challenge.a.apps.example.com', 'TXT', '"x"') }],
])('%s is found in %j', async (line, changes) => {
  expect(await found(exportOf(changes))).toEqual([line]);
});

test('the text has both sides, the cause and what was not compared', async () => {
  const changes = {
    vpn: { ...ZONE.vpn, TTL: 5 },
    a: set('_x.a.apps.example.com', 'TXT', '"\x1b"'),
  };
  const { stdout } = await verify(exportOf(changes));
  expect(stdout).toContain(
    [
      'difference vpn.corp.example.com A [drifted] in the public zone example.com: it has another TTL.',
      'expected  A 198.51.100.1, 198.51.100.2 (TTL 60)',
      'got       A 198.51.100.2, 198.51.100.1 (TTL 5)',
    ].join('\n  '),
  );
  expect(stdout).toContain('a.apps.example.com exists because of _x.a.apps.example.com');
  expect(stdout).toMatch(
    /notice \[unconfirmed\].* lb .*\n9 sets in .*: 2 differences, 1 notice\.\n$/,
  );
  expect(stdout).not.toContain('\x1b');
  expect((await verify(exportOf(), ['--strict'])).code).toBe(1);
});

test('a child zone needs its delegation', async () => {
  const layout = layoutOf({ zones: { public: ['example.com', 'corp.example.com'] } });
  expect(await found(exportOf(), layout)).toEqual(['missing corp.example.com NS']);
  const ns = set('corp.example.com', 'NS', 'ns-2.awsdns-02.com.');
  expect(await found(exportOf({ vpn: null, child: ns }), layout)).toEqual([]);
});

test('the SOA tells a private zone from the public one of its name', async () => {
  const layout = layoutOf({
    zones: { public: ['example.com'], private: ['example.com'] },
    records: [
      {
        name: 'a.example.com',
        public: Target.addresses('198.51.100.1'),
        private: Target.addresses('10.0.0.1'),
      },
    ],
  });
  const inside = set('a.example.com', 'A', '10.0.0.1');
  expect(await found([soa('ns-1536.awsdns-00.co.uk.'), inside], layout)).toEqual([]);
  expect(await found([ZONE.soa, inside], layout)).toEqual(['drifted a.example.com A']);
  expect(await found([ZONE.soa, inside], layout, ['--view', 'private'])).toEqual([]);
  expect((await verify([ZONE.soa, inside], [], layout)).stdout).toContain(
    'not the private zone example.com',
  );
  expect(await verify([inside], [], layout)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('--view'),
  });
});

test.each([
  ['YAML', stringify(exportOf({ cdn: null }))],
  ['a bare list', exportOf({ cdn: null }).ResourceRecordSets],
  [
    "PowerShell's UTF-16",
    Buffer.from(
      `\ufeff${JSON.stringify(exportOf({ cdn: null }), null, 4).replaceAll('\n', '\r\n')}`,
      'utf16le',
    ),
  ],
])('%s gives the same result', async (_, content) => {
  expect(await found(content)).toEqual(['missing cdn.example.com CNAME']);
});

test.each([
  [{ ...exportOf(), NextToken: 'abc' }, /cut short/],
  [{ ...exportOf(), IsTruncated: true }, /cut short/],
  [JSON.stringify(exportOf()).slice(0, -30), /not valid JSON/],
  ['RESOURCERECORDSETS\texample.com.\t300\tNS\n', /not a list .* --output json/],
  ['', /not a list/],
  [{ HostedZones: [] }, /not a list/],
  [exportOf({ a: soa('ns-1.awsdns-01.org.', 'example.org') }), /several lists/],
  [[{ Name: 'cdn.example.com.', Type: 'CNAME' }], /zone.json:1: the name, type, TTL or values/],
  [exportOf({ txt: { ...ZONE.txt, Type: 'txt ' } }), /not as Route53 lists them/],
  [
    [soa('ns-1.awsdns-01.org.', 'example.org')],
    /the zone example.org, and the layout has the public zone example.com/,
  ],
  [[soa('ns-1536.awsdns-00.co.uk.')], /the private zone example.com, and the layout has/],
])('a file that is not one whole zone of the layout is refused (%#)', async (content, message) => {
  expect(await verify(content)).toEqual({
    code: 2,
    stdout: '',
    stderr: expect.stringMatching(message),
  });
});

test('an imported layout agrees with its export, and knows its aliases', async () => {
  const text = readFileSync(join(__dirname, '../fixtures/reports/route53-public.json'), 'utf8');
  const imported = await runCli(
    ['import', '-', '--platform', 'k3s', '--coredns-version', '1.14.7'],
    { stdin: text },
  );
  const cwd = folderWith({ 'layout.ts': imported.stdout });
  const run = (stdin) =>
    runCli(['verify', 'layout.ts', '--route53', '-', '--strict'], { cwd, stdin });
  expect(await run(text)).toMatchObject({ code: 0, stdout: expect.stringMatching(/^\d\d sets/) });
  expect(await run(text.replace('s3-website-us-east-1', 's3-website-us-west-2'))).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('static.example.com A [drifted]'),
  });
});

test.each([
  [['--route53', '--cluster'], /cannot be used with/],
  [['--route53', 'zone.json', '--zone-id', 'Z1'], /--zone-id needs --route53 without a file/],
  [['--cluster', '--view', 'public'], /--view needs --route53/],
  [['--route53', '--view', 'private'], /has no private zone/],
  [['--route53', 'none.json'], /no such file/],
  [['--route53'], /aws was not found on PATH/],
])('%j is a wrong call', async (words, message) => {
  const cwd = folderWith({ 'layout.json': JSON.stringify(layoutOf()) });
  expect(
    await runCli(['verify', 'layout.json', ...words], { cwd, env: { PATH: cwd } }),
  ).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(message),
  });
});
