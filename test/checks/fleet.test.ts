import { DnsLayout, Platform, Target } from 'cluster-dns';
import { checkFleet } from '../../lib/checks/fleet';
import { folderWith, runCli } from '../cli/run-cli';

const zones = { public: ['example.com'], private: ['example.com'] };
const www = (more = {}) => ({ name: 'www.example.com', public: Target.endpoint('lb'), ...more });
const routed = (routing, more = {}) => www({ routing, ...more });
const address = Target.addresses('93.184.216.34');
const inVpc = www({ public: undefined, private: address });
const check = (...all) =>
  checkFleet(
    all.map((props, index) => ({
      title: `${index}.ts`,
      model: new DnsLayout({ name: `c${index}`, platform: Platform.k3s(), zones, ...props }).model,
    })),
  );
const verdicts = (...all) => check(...all).map(({ severity, rule }) => `${severity} ${rule}`);
const ROUTING = ['error routing-across-layouts'];

// prettier-ignore
test.each([
  ['two owners', www(), www(), ['error two-set-owners']],
  ['a CNAME beside data', www({ public: Target.hostname('example.net') }), www({ public: Target.text('a') }), ['error two-set-owners']],
  ['two primaries', routed({ failover: 'primary' }), routed({ failover: 'primary' }), ROUTING],
  ['one region twice', routed({ region: 'eu-west-1' }), routed({ region: 'eu-west-1' }), ROUTING],
  ['mixed policies', routed({ weight: 1 }), routed({ failover: 'primary' }), ROUTING],
  ['plain beside weighted', www(), routed({ weight: 1 }), ROUTING],
  ['two TTLs', routed({ weight: 1 }, { public: address }), routed({ weight: 1 }, { public: address, ttl: 5 }), ROUTING],
  ['one identifier', routed({ weight: 1 }), routed({ weight: 2, setIdentifier: 'c0' }), ['error repeated-set-identifier']],
  ['private zones of one name', inVpc, inVpc, ['warning possible-set-clash']],
  ['weights', routed({ weight: 1 }), routed({ weight: 2 }), []],
  ['an alias, which has no TTL, before a set with one', routed({ weight: 1 }), routed({ weight: 1 }, { public: address, ttl: 5 }), []],
  ['the same alias after it', routed({ weight: 1 }, { public: address, ttl: 5 }), routed({ weight: 1 }), []],
  ['a primary and a secondary', routed({ failover: 'primary' }), routed({ failover: 'secondary' }), []],
  ['other types', www(), www({ public: Target.text('a') }), []],
  ['other views', www(), inVpc, []],
])('%s', (_, a, b, expected) => {
  expect(verdicts({ records: [a] }, { records: [b] })).toEqual(expected);
});

test('a finding names the record and both layouts, however many lie between', () => {
  const [primary, secondary] = ['primary', 'secondary'].map((failover) => ({
    records: [routed({ failover })],
  }));
  expect(check(primary, secondary, primary)).toMatchObject([
    {
      subject: '2.ts: www.example.com',
      message: '0.ts and 2.ts have public A sets that are both primary.',
    },
  ]);
});

test('a repeated name counts only in a shared zone, and variants of one layout do not fail', () => {
  const name = 'prod';
  expect(verdicts({ name }, { name, zones: { public: ['example.org'] } })).toEqual([]);
  expect(verdicts({ name, records: [www()] }, { name, records: [www()], ttl: 5 })).toEqual([
    'warning repeated-layout-name',
    'warning possible-set-clash',
  ]);
  expect(verdicts(...[1, 2].map((weight) => ({ name, records: [routed({ weight })] })))).toEqual([
    'warning repeated-layout-name',
    'error repeated-set-identifier',
  ]);
});

test('either layout can acknowledge a warning, which is not stale when it stands alone', () => {
  const acknowledge = [{ rule: 'possible-set-clash', subject: 'WWW.example.com.', reason: 'VPCs' }];
  expect(check({ records: [inVpc], acknowledge }, { records: [inVpc] })).toEqual([]);
  expect(new DnsLayout({ platform: Platform.k3s(), acknowledge }).warnings).toEqual([]);
});

test('the command checks files against each other', async () => {
  const json = (name) =>
    JSON.stringify(new DnsLayout({ name, platform: Platform.k3s(), zones, records: [www()] }));
  const cwd = folderWith({ 'eu.json': json('eu'), 'us.json': json('us') });
  expect(await runCli(['check', 'eu.json', 'us.json'], { cwd })).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/two-set-owners.*eu\.json and us\.json/),
  });
  expect((await runCli(['check', 'eu.json', 'eu.json'], { cwd })).code).toBe(0);
});
