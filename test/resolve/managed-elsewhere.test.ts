import { DnsLayout, Platform, Target } from 'cluster-dns';
import { folderWith, runCli } from '../cli/run-cli';
import { recordsObject, rulesOf } from '../platforms/synth';

const at = Target.addresses('203.0.113.1');
const plain = new DnsLayout({
  platform: Platform.k3s({ coreDnsVersion: '1.14.7' }),
  zones: { public: ['example.com'] },
  records: [{ name: '*.web.example.com', public: at }],
  teams: [
    {
      name: 'shop',
      zones: ['shop.example.com'],
      views: ['cluster', 'public'],
      undeclared: 'nxdomain',
    },
    { name: 'blog', zones: ['blog.example.com'], views: ['public'] },
  ],
});
const layout = plain.with({
  managedElsewhere: [
    { name: '*.Corp.example.com.', by: 'a Resolver rule' },
    { name: 'git.corp.example.com', by: 'another repo' },
    { name: 'a.web.example.com', by: 'external-dns' },
    { name: 'www.shop.example.com', by: 'external-dns' },
  ],
});

test.each([
  ['x.y.corp.example.com', 'a Resolver rule'],
  ['git.corp.example.com', 'another repo'],
  ['a.web.example.com', 'external-dns'],
  ['b.web.example.com', undefined],
  ['corp.example.com', undefined],
])('%s belongs to %s', (name, by) => {
  for (const from of ['pod', 'node', 'vpc', 'internet'] as const) {
    expect(layout.resolve(`${name}.`, { from }).outside?.by).toBe(by);
  }
});

test('explain names the owner in place of "no such name"', async () => {
  const cwd = folderWith({
    'with.json': JSON.stringify(layout),
    'without.json': JSON.stringify(plain),
  });
  const explain = async (file) =>
    (await runCli(['explain', file, 'x.corp.example.com', '--from=internet'], { cwd })).stdout;
  expect(await explain('without.json')).toContain('no such name');
  expect(await explain('with.json')).toContain('a Resolver rule');
  expect(await explain('with.json')).not.toContain('no such name');
});

test('a cluster record and a supplied answer still count', () => {
  const name = 'git.corp.example.com';
  const overridden = layout.with({ records: [{ name, cluster: Target.addresses('192.0.2.1') }] });
  expect(overridden.resolve(name).addresses).toEqual(['192.0.2.1']);
  expect(layout.resolve(name, { from: 'internet', outside: { [name]: at } }).addresses).toEqual([
    '203.0.113.1',
  ]);
});

test.each([
  'a.web.example.com',
  'x.corp.example.com',
  '*.corp.example.com',
  '*.eu.corp.example.com',
])('a Route53 record on %s is refused', (name) => {
  expect(rulesOf(() => layout.with({ records: [{ name, public: at }] }))).toEqual([
    'managed-elsewhere',
  ]);
});

test("so is a team's", () => {
  const records = [{ name: 'www.shop.example.com', public: at, cluster: at }];
  expect(rulesOf(() => recordsObject({ grant: layout.team('shop'), records }))).toEqual([
    'managed-elsewhere',
  ]);
});

test('JSON has the prop only where it is used', () => {
  expect(DnsLayout.fromJSON(JSON.stringify(layout)).toJSON()).toEqual(layout.toJSON());
  expect(JSON.stringify([plain, layout.team('blog')])).not.toContain('managedElsewhere');
});

test.each([{ name: 'a b', by: 'x' }, { name: 'a.example', by: ' ' }, { name: 'a.example' }])(
  '%j is refused',
  (entry) => {
    expect(rulesOf(() => plain.with({ managedElsewhere: [entry as never] }))).toHaveLength(1);
  },
);
