import { DnsLayout, NodeCache, Platform, Target } from 'cluster-dns';
import { teamFolder } from '../../../lib/compile/team-blocks';
import { LONGEST_OVERLAID } from '../../../lib/plan/overlay-names';
import { captureWarnings, clusterObjects, recordsObject } from '../../platforms/synth';
import { startNodeCache } from '../cache/servers';
import { all, during, flood, tally } from '../failures/load';
import {
  coreDnsVersion,
  coreDnsWith,
  coreDnsWithout,
  eventually,
  startApiServer,
} from '../harness';
import * as table from '../questions';
import { over, PUBLIC, questions, shopProps, shopRecords, undeclared } from './overlay-questions';
import { CLUSTER_IP, lookUp, platformsOn, servePlatform } from './stand-in';

// Teams with `undeclared: 'upstream'`. `versions/rules` asks their tables on each platform and version.

const options = { clusterIp: CLUSTER_IP, coreDnsVersion: coreDnsVersion() };
const platforms = {
  ...platformsOn(coreDnsVersion()),
  k3s: platformsOn(coreDnsWith('forwardNext', 'overlays on k3s')).k3s,
};
/** One for each shape of Corefile. */
const shapes = ['self-managed', 'Gardener', 'k3s'];

const [INGRESS, WEB] = [['10.96.7.1'], ['10.96.7.2']];
const at = (address) => Target.addresses(address);
const service = (name) => Target.service({ name, namespace: 'prod' });

let apiServer;
let upstream;
let corp;
let running;
captureWarnings();

beforeAll(async () => {
  apiServer = await startApiServer();
  ({ upstream, corp } = await table.startQuestionWorld(apiServer));
});
afterEach(async () => {
  upstream.resume();
  await running?.stop();
  running = undefined;
});

async function serve(props, records = { shop: shopRecords }) {
  const layout = new DnsLayout(props);
  const configMaps = Object.entries(records).map(([team, own]) =>
    recordsObject({ grant: JSON.parse(JSON.stringify(layout.team(team))), records: own }),
  );
  running = await servePlatform(apiServer, layout, { configMaps });
  return { ...running, layout, configMaps };
}

const answers = (dns, name, expected) =>
  eventually(async () => expect(await lookUp(dns, name)).toEqual(expected));

describe.each(shapes)('on %s', (name) => {
  const platform = platforms[name];

  test('other names are as before while the files are missing, corrupt or published', async () => {
    const { dns, zoneServer, layout } = await serve({ platform, ...shopProps }, {});
    const { data } = recordsObject({ grant: layout.team('shop'), records: shopRecords });
    const corrupt = Object.fromEntries(Object.keys(data).map((key) => [key, 'not { a zone "']));
    await table.expectAnswers(dns, [...undeclared, ['app.apps.example.com', 'A', PUBLIC]]);

    await zoneServer.writeFile(teamFolder('shop'), data);
    await answers(dns, 'app.apps.example.com', INGRESS);
    await zoneServer.writeFile(teamFolder('shop'), corrupt);
    await zoneServer.restart();
    await table.expectAnswers(dns, [...undeclared, ['new.apps.example.com', 'A', PUBLIC]]);
  });

  test("a hung upstream costs the team's names nothing", async () => {
    const { dns } = await serve({ platform, ...shopProps });
    const own = ['*.apps.example.com', 'api.apps.example.com'];
    await answers(dns, own[1], ['192.0.2.1']);
    upstream.goSilent();
    const load = flood(dns.address, 'example.com', 150);
    const counts = await tally(dns, own, during(7));
    await load.stop();
    expect(counts).toEqual(all('answered', own));
  });

  test('an alias whose target hangs fails, and does not give the public address', async () => {
    const { dns } = await serve({ platform, ...shopProps });
    await answers(dns, 'app.apps.example.com', INGRESS);
    corp.goSilent();
    const outcome = await lookUp(dns, 'office.example.com').finally(() => corp.resume());
    expect(outcome).toBe('SERVFAIL');
  });

  test("a grant inside another team's zone leaves it that team's records, and `resolve` agrees", async () => {
    const teams = {
      blog: [{ name: 'new.blog.example.com', cluster: at('192.0.2.1') }],
      shop: [
        { name: '*.example.com', cluster: at('192.0.2.2') },
        { name: 'blog.example.com', cluster: at('192.0.2.3') },
      ],
    };
    const records = [{ name: 'db.example.com', cluster: at('192.0.2.4') }];
    const [outer, inner] = [
      over('shop', 'example.com'),
      over('blog', 'blog.example.com', 'db.example.com'),
    ];
    const layout = new DnsLayout({ platform, records, teams: [outer, inner] });
    const configMaps = [
      recordsObject({
        grant: new DnsLayout({ platform, teams: [outer] }).team('shop'),
        records: teams.shop,
      }),
      recordsObject({ grant: layout.team('blog'), records: teams.blog }),
    ];
    running = await servePlatform(apiServer, layout, { configMaps });
    for (const [label, last] of Object.entries({
      'new.blog': 1,
      'x.blog': 2,
      www: 2,
      blog: 3,
      db: 4,
    })) {
      const [asked, expected] = [`${label}.example.com`, [`192.0.2.${last}`]];
      const { addresses } = layout.resolve(`${asked}.`, { teams });
      expect([asked, await lookUp(running.dns, asked), addresses]).toEqual([
        asked,
        expected,
        expected,
      ]);
    }
  });

  test("the layout's records and wildcard show through, and `resolve` agrees", async () => {
    const records = [
      { name: '*.example.com', cluster: service('web') },
      { name: 'example.com', cluster: at('192.0.2.1') },
      { name: 'db.example.com', cluster: at('192.0.2.2') },
      { name: 'to.example.net', cluster: Target.hostname('cart.example.com') },
    ];
    const teams = {
      shop: [
        { name: 'cart.example.com', cluster: [at('192.0.2.3'), Target.text('cart')] },
        { name: '*.pr.example.com', cluster: Target.hostname('cart.example.com') },
        { name: '_dmarc.example.com', cluster: Target.text('v=DMARC1') },
      ],
      blog: [{ name: 'blog.example.com', cluster: Target.hostname('www.example.com') }],
    };
    const { dns, layout } = await serve(
      { platform, records, teams: [over('shop', 'example.com'), over('blog', 'blog.example.com')] },
      teams,
    );
    const services = [{ name: 'web', namespace: 'prod', addresses: WEB }];
    const outside = { '*.example.com': Target.mx({ host: 'public.example.net', priority: 5 }) };
    await table.expectAnswers(dns, [
      ['cart.example.com', 'A', ['192.0.2.3']],
      ['x.cart.example.com', 'A', WEB],
      ['example.com', 'A', ['192.0.2.1']],
      ['db.example.com', 'A', ['192.0.2.2']],
      ['to.example.net', 'A', ['192.0.2.3']],
    ]);
    for (const label of [
      'cart',
      'x.cart',
      'pr',
      'a.b.pr',
      'db',
      'x.db',
      'blog',
      'x.blog',
      '_dmarc',
    ]) {
      for (const type of ['A', 'AAAA', 'TXT', 'MX', 'CNAME', 'HTTPS']) {
        const asked = `${label}.example.com`;
        const { values } = layout.resolve(`${asked}.`, { type, teams, services, outside });
        expect([asked, type, await lookUp(dns, asked, type)]).toEqual([asked, type, values]);
      }
    }
  });

  test.each([
    ['the zone', () => ['example.com']],
    ['their own hosts', (team) => [`${team}.example.com`, `api-${team}.example.com`]],
  ])('twelve teams that are granted %s each publish flat hosts', async (_, zonesOf) => {
    const teams = Array.from({ length: 12 }, (__, n) => `t${n}`);
    const hosts = (team, n) =>
      [team, `api-${team}`].map((label) => [`${label}.example.com`, 'A', [`192.0.2.${n}`]]);
    const { dns } = await serve(
      { platform, teams: teams.map((team) => over(team, ...zonesOf(team))) },
      Object.fromEntries(
        teams.map((team, n) => [
          team,
          hosts(team, n).map(([host, , [ip]]) => ({ name: host, cluster: at(ip) })),
        ]),
      ),
    );
    await table.expectAnswers(dns, [
      ...teams.flatMap(hosts),
      ...undeclared.slice(0, 6),
      ['x.t3.example.com', 'A', PUBLIC],
      ['t3.example.com', 'MX', ['5 public.example.net']],
    ]);
  });
});

test.each(shapes.slice(1))(
  'on %s, other names come back without a team server that hangs or dies',
  async (name) => {
    const { dns, zoneServer } = await serve({ platform: platforms[name], ...shopProps });
    await answers(dns, 'app.apps.example.com', INGRESS);
    const others = ['*.example.com'];
    for (const signal of ['SIGSTOP', 'SIGKILL']) {
      zoneServer.signal(signal);
      // Until its health checks have failed, it may yet answer, and those that wait for it fail.
      await eventually(
        async () =>
          expect(await tally(dns, others, during(1), 1000)).toEqual(all('answered', others)),
        { timeout: 45_000 },
      );
    }
    // Each zone finds out for itself.
    await eventually(() => table.expectAnswers(dns, undeclared), { timeout: 45_000 });
    await zoneServer.restart();
    await answers(dns, 'app.apps.example.com', INGRESS);
  },
);

test.each(shapes.slice(1))(
  'on %s, a grant may reach the team server first or last',
  async (name) => {
    const platform = platforms[name];
    const idle = { name: 'idle', zones: ['idle.internal'] };
    const objectsWith = (...teams) =>
      clusterObjects(new DnsLayout({ platform, teams: [idle, ...teams] }));
    const [before, after] = [objectsWith(), objectsWith(over('shop', 'example.com'))];
    const isCentral = ({ metadata }) => metadata.name === 'coredns-custom';
    for (const [central, rest] of [
      [before, after],
      [after, before],
    ]) {
      const made = [...central.filter(isCentral), ...rest.filter((object) => !isCentral(object))];
      await running?.stop();
      running = await servePlatform(apiServer, new DnsLayout({ platform }), { made });
      await table.expectAnswers(running.dns, [
        ...undeclared.slice(0, 6),
        ['cart.example.com', 'A', PUBLIC],
      ]);
    }
  },
);

test("a platform's node names in the zone are as before", async () => {
  const platform = Platform.coreDnsCustom({
    ...options,
    port: 8053,
    hostsFile: '/etc/coredns/NodeHosts',
  });
  const files = { '/etc/coredns/NodeHosts': '172.18.0.2 node1.example.com\n' };
  running = await servePlatform(
    apiServer,
    new DnsLayout({ platform, teams: [over('shop', 'example.com')] }),
    { files },
  );
  expect(await lookUp(running.dns, 'node1.example.com')).toEqual(['172.18.0.2']);
});

test('what a team publishes over a zone is served under its old grant too', async () => {
  const layoutOf = (team) => new DnsLayout({ platform: platforms['self-managed'], teams: [team] });
  const grant = layoutOf(over('shop', 'example.com')).team('shop');
  const configMaps = [
    recordsObject({ grant, records: [{ name: 'cart.example.com', cluster: service('web') }] }),
  ];
  running = await servePlatform(
    apiServer,
    layoutOf({ name: 'shop', zones: ['example.com'], undeclared: 'nxdomain' }),
    {
      configMaps,
    },
  );
  await answers(running.dns, 'cart.example.com', WEB);
});

test.each([
  ['goes upstream', coreDnsWith('severalForwards', 'very long names over a zone'), false],
  ['is warned of on older CoreDNS', coreDnsWithout('severalForwards'), true],
])('a name too long to be renamed %s', async (_, version, isWarned) => {
  const platform = platformsOn(version)['self-managed'];
  const { dns, layout } = await serve({ platform, ...shopProps });
  const name = `${['a', 'b', 'c'].map((letter) => letter.repeat(63)).join('.')}.${'d'.repeat(49)}.example.com`;
  const rules = layout.warnings.map(({ rule }) => rule);
  expect([name.length, rules.includes('overlay-changes-names')]).toEqual([253, isWarned]);
  for (const length of [LONGEST_OVERLAID, LONGEST_OVERLAID + 1, 253]) {
    // The label for A is short, so a name just past the limit still fits.
    const fails = isWarned && length === 253;
    const asked = name.slice(-length);
    if (fails) expect(await lookUp(dns, asked).catch(String)).not.toEqual(PUBLIC);
    else
      await table.expectAnswers(dns, [
        [asked, 'A', PUBLIC],
        ...(isWarned && length > LONGEST_OVERLAID ? [] : [[asked, 'NS', []]]),
      ]);
  }
});

test.each(['dnsmasq', 'coreDns', 'existing'])(
  'the answers hold through NodeCache.%s',
  async (form) => {
    const cache = NodeCache[form](
      form === 'existing' ? { address: '169.254.20.10' } : { clusterIp: '10.96.0.20' },
    );
    const { dns, objects } = await serve({
      platform: platforms['self-managed'],
      ...shopProps,
      nodes: { cache },
    });
    const asked = form === 'existing' ? dns : await startNodeCache(objects);
    const inZones = questions.filter(([one]) => /(example\.com|corp\.example)$/i.test(one));
    await answers(asked, 'external.example.com', ['198.51.100.1', '198.51.100.2']);
    await table.expectAnswers(asked, [...inZones, ...undeclared]);
    if (asked !== dns) await asked.stop();
  },
);
