import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { DnsLayout, Platform, Target } from 'cluster-dns';
import { captureWarnings, clusterObjects, errorsOf, recordsObject } from '../../platforms/synth';
import { eventually, scratchFolder, startApiServer } from '../harness';
import { AWKWARD_TEXT } from '../questions';
import { configMapOf, deleteConfigMap, deploy } from './repo';

// What a real API server lets a team's pipeline do.

const layout = new DnsLayout({
  platform: Platform.k3s({ clusterIp: '10.96.0.10' }),
  teams: ['shop', 'blog'].map((name) => ({ name, zones: [`${name}.internal`] })),
});
const grant = layout.team('shop');
const NAME = 'cluster-dns-team-shop';
const SOA = '@ 5 IN SOA ns. admin. 1 1 1 1 1\n';
const warnings = captureWarnings();

const configMap = (name, fields) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, namespace: 'kube-system' },
  ...fields,
});
const hosts = (count) =>
  Array.from({ length: count }, (_, n) => ({
    name: `h${n}.${'x'.repeat(60)}.shop.internal`,
    cluster: Target.addresses(`10.9.${n >> 8}.${n & 255}`),
  }));

let api;
/** The environment of the team's pipeline. */
let env;
const tryAsTeam = (manifest) => api.apply(manifest, { env, check: false });

beforeAll(async () => {
  api = await startApiServer();
  const account = { kind: 'ServiceAccount', name: 'pipeline', namespace: 'default' };
  await api.kubectl(['create', 'serviceaccount', account.name]);
  await deploy(api, {
    layout,
    teamPublishers: { shop: [account], blog: [{ kind: 'Group', name: 'bloggers' }] },
  });
  const { stdout: token } = await api.kubectl(['create', 'token', account.name]);
  env = { ...api.env, KUBECONFIG: join(scratchFolder('pipeline'), 'kubeconfig') };
  const admin = await readFile(api.kubeconfig, 'utf8');
  await writeFile(env.KUBECONFIG, admin.replace(api.token, token.trim()));
  // A policy takes a moment to come into force.
  await eventually(async () => {
    const { stderr } = await tryAsTeam(configMap(NAME, { data: { probe: '' } }));
    expect(stderr).toContain('denied request');
  });
});
beforeEach(() => deleteConfigMap(api, NAME));

test("a team's account creates, changes and deletes its own ConfigMap", async () => {
  for (const text of ['first', AWKWARD_TEXT]) {
    const records = [{ name: 'a.shop.internal', cluster: Target.text(text) }];
    const { output } = await deploy(api, { grant, records }, { env });
    expect(output).toMatch(/[+~] a\.shop\.internal: .*TXT /);
    expect(output).toContain(
      'no access to pods, services, configmaps, deployments, daemonsets in kube-system',
    );
    expect((await configMapOf(api, NAME)).data).toEqual(recordsObject({ grant, records }).data);
  }
  await api.kubectl(['-n', 'kube-system', 'delete', 'configmap', NAME], { env });
  await expect(configMapOf(api, NAME)).rejects.toThrow('NotFound');
});

test('and reaches no other', async () => {
  const other = await deploy(api, { grant: layout.team('blog') }, { env, check: false });
  expect(other).toEqual({ code: 2, output: expect.stringContaining('orbidden') });
  for (const name of ['coredns-custom', 'cluster-dns-teams', 'brand-new']) {
    expect((await tryAsTeam(configMap(name, { data: { a: 'b' } }))).stderr).toContain('orbidden');
  }
  const list = await api.kubectl(['-n', 'kube-system', 'get', 'configmaps'], { env, check: false });
  expect(list.stderr).toContain('orbidden');
});

test("the layout's own apply leaves a team's ConfigMap alone", async () => {
  await deploy(api, { grant }, { env });
  const before = await configMapOf(api, NAME);
  const teamPublishers = {
    shop: [{ kind: 'ServiceAccount', name: 'pipeline', namespace: 'default' }],
  };
  await deploy(api, { layout, teamPublishers });
  expect(await configMapOf(api, NAME)).toEqual(before);
});

describe('the admission policy', () => {
  const zone = (text) => ({ data: { 'shop.internal.zone': SOA + text } });

  test.each([
    [{ data: { 'blog.internal.zone': SOA } }, `and not ${NAME}/blog.internal.zone`],
    [{ data: { Corefile: '' } }, 'only the zone files of its grant'],
    [{ binaryData: { 'shop.internal.zone': 'QQ==' } }, 'only the zone files of its grant'],
    [zone('$INCLUDE other.zone\n'), 'no directive'],
    [zone('$include other.zone\n'), 'no directive'],
    [zone('$()INCLUDE other.zone\n'), 'no directive'],
    [zone('$GENERATE 1-9 h$ A 192.0.2.$\n'), 'no directive'],
  ])('refuses %j', async (fields, message) => {
    expect((await tryAsTeam(configMap(NAME, fields))).stderr).toContain(message);
  });

  test('lets a plain zone file, an empty ConfigMap and unrelated ConfigMaps pass', async () => {
    for (const fields of [zone('$ORIGIN shop.internal.\n$TTL 5\na A 192.0.2.1\n'), {}]) {
      expect(await tryAsTeam(configMap(NAME, fields))).toMatchObject({ code: 0 });
    }
    await api.apply(configMap('unrelated', { data: { script: 'echo $HOME' } }));
  });

  test("lets records over the team's zone pass, and none over another's", async () => {
    const dataOf = (team) =>
      recordsObject({
        grant: { ...layout.team(team), undeclared: 'upstream' },
        records: ['a', '*.b'].map((name) => ({
          name: `${name}.${team}.internal`,
          cluster: Target.text('$x'),
        })),
      }).data;
    expect(await tryAsTeam(configMap(NAME, { data: dataOf('shop') }))).toMatchObject({ code: 0 });
    for (const [key, text] of Object.entries(dataOf('blog'))) {
      const { stderr } = await tryAsTeam(configMap(NAME, { data: { [key]: text } }));
      expect(stderr).toContain(`and not ${NAME}/${key}`);
    }
  });

  test('judges a grant of 1,000 zones, beside those of other teams', async () => {
    const teams = ['wide', 'wider', 'widest'].map((name) => ({
      name,
      zones: Array.from({ length: 1000 }, (_, n) => `a-rather-long-zone-${n}.${name}.internal`),
    }));
    const wide = new DnsLayout({ name: 'wide', platform: layout.toJSON().platform, teams });
    const objects = clusterObjects(wide);
    await api.apply(objects.filter(({ kind }) => kind.startsWith('ValidatingAdmissionPolicy')));
    const own = recordsObject({ grant: wide.team('widest') });
    const foreign = {
      ...own,
      data: { ...own.data, 'a-rather-long-zone-1.wide.internal.zone': '' },
    };
    await eventually(async () =>
      expect((await api.apply(foreign, { check: false })).stderr).toContain(
        'and not cluster-dns-team-widest/a-rather-long-zone-1.wide',
      ),
    );
    expect(await api.apply(own, { check: false })).toMatchObject({ code: 0 });
  });
});

describe("the size limits are the API server's", () => {
  /** The most records for which `isFine` holds. */
  function most(isFine, [low, high]) {
    while (high - low > 20) {
      const middle = (low + high) >> 1;
      if (isFine(hosts(middle))) low = middle;
      else high = middle;
    }
    return low;
  }

  test('client-side apply works up to the warning, and fails soon after', async () => {
    const isQuiet = (records) => {
      warnings.length = 0;
      recordsObject({ grant, records });
      return warnings.length === 0;
    };
    const count = most(isQuiet, [2500, 3200]);
    const apply = (n) =>
      api.apply(recordsObject({ grant, records: hosts(n) }), { serverSide: false, check: false });
    expect(await apply(count)).toMatchObject({ code: 0 });
    expect((await apply(count + 60)).stderr).toContain('Too long');
  });

  test('the largest ConfigMap that synthesizes is accepted, by the policy too', async () => {
    const synthesizes = (records) => errorsOf(() => recordsObject({ grant, records })).length === 0;
    const largest = recordsObject({ grant, records: hosts(most(synthesizes, [11_500, 12_300])) });
    expect(await tryAsTeam(largest)).toMatchObject({ code: 0 });
    largest.data['shop.internal.zone'] += ' '.repeat(4096);
    expect((await tryAsTeam(largest)).stderr).toContain('Too long');
  });
});
