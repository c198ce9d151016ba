import { Target } from 'cluster-dns';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { importFiles } from '../../../lib/import/import-files';
import { readInputs } from '../../../lib/import/read/inputs';
import { type Aws, startAws } from '../harness';
import { blue, layoutProject, plain, zoneLines } from './project';

jest.setTimeout(900_000);

const fixtures = join(__dirname, '../../fixtures');
const address = Target.addresses('93.184.216.1');

beforeAll(() => jest.spyOn(console, 'warn').mockImplementation(() => undefined));

const scenario = (title: string, body: (aws: Aws) => Promise<void>) =>
  test.concurrent(title, async () => body(await startAws({ waits: false })));

const namesWithoutSets = (batches) =>
  batches.flatMap(({ types }) => Object.keys(types).filter((name) => types[name].length === 0));

scenario('a production zone is imported with no change, and let go with none', async (aws) => {
  const file = join(fixtures, 'import/route53-production.json');
  const zoneId = await aws.createZone({ name: 'example.com' });
  const [, , ...sets] = JSON.parse(readFileSync(file, 'utf8')).ResourceRecordSets;
  await aws.createRecordSets(zoneId, sets);
  const [seeded, since] = [await aws.recordSets(zoneId), aws.route53.batches.length];
  const { props, route53 } = importFiles(await readInputs([file], { cwd: fixtures }));
  const project = layoutProject(aws);

  await project.synth(props, route53);
  const planned = await project.apply();
  // All but an ACME token, a DS, and the three sets of external-dns.
  expect(planned.map((line) => line.split(' ')[0])).toEqual(Array(sets.length - 5).fill('import'));

  const records = props.records.map((one) =>
    one.name.startsWith('status.') ? { ...one, ttl: 5 } : one,
  );
  await project.synth({ ...props, records }, route53);
  const { stdout } = await project.terraform(['plan']);
  expect(stdout).toMatch(/ttl += 60 -> 5\n[^]*0 to add, 1 to change, 0 to destroy/);

  await project.synth(props, { ...route53, unmanage: true });
  await project.apply();
  expect((await project.terraform(['state', 'list'])).stdout).not.toContain('aws_route53_record.');
  expect(aws.route53.batches.slice(since)).toEqual([]);
  expect(await aws.recordSets(zoneId)).toEqual(seeded);
});

scenario('a rename stops at the plan, until renamedFrom moves the state', async (aws) => {
  const zoneId = await aws.createZone({ name: 'example.com' });
  await aws.createRecordSets(zoneId, [plain('www.example.com', 'A', '192.0.2.9')]);
  const layout = {
    zones: { public: ['example.com', 'lab.example.com'] },
    records: [
      { name: 'www.example.com', public: address },
      { name: 'a.lab.example.com', public: address },
      { name: 'api.example.com', public: address, routing: { weight: 1, healthCheck: {} } },
      { name: 'old.example.com', public: address, routing: { weight: 1, healthCheck: {} } },
    ],
  };
  const props = {
    adopt: ['www.example.com'],
    zones: { public: { 'lab.example.com': { create: true } } },
  };
  const project = layoutProject(aws);
  await project.synth(layout, props);
  await project.apply();

  const renamed = { ...layout, name: 'prod' };
  const expectRefusal = async (changed, more, lost) => {
    await project.synth(changed, { ...props, ...more });
    expect(await project.refusal()).toContain(`would delete the records of ${lost}. If the layout`);
  };
  await expectRefusal(renamed, { unmanage: true }, 'default');
  await expectRefusal(renamed, { renamedFrom: 'oops' }, 'a layout that is not called oops');
  await project.synth(renamed, { ...props, renamedFrom: 'default', unmanage: ['old.example.com'] });
  // The default set identifier is the layout's name.
  expect((await project.apply()).filter((line) => !line.startsWith('move '))).toEqual([
    expect.stringMatching(/^(forget|remove) dns__default__public__example_com__old__HOST$/),
    expect.stringMatching(/^(forget|remove) dns__default__public__example_com__old__HOST__CHECK$/),
    'update dns__prod__public__example_com__api__HOST',
  ]);
  // The commit is reverted, and then the layout is renamed again with a stale old name.
  await expectRefusal(layout, {}, 'prod');
  const again = { ...layout, name: 'next' };
  await expectRefusal(again, { renamedFrom: 'default' }, 'a layout that is not called default');
  await project.synth({ ...renamed, records: layout.records.slice(0, -1) }, props);
  expect(await project.apply()).toEqual([]);
  expect(namesWithoutSets(aws.route53.batches)).toEqual([]);
  expect(await zoneLines(aws, zoneId)).toEqual([
    'api.example.com A prod=1 300 93.184.216.1',
    expect.stringContaining('lab.example.com NS'),
    'old.example.com A default=1 300 93.184.216.1',
    'www.example.com A 300 93.184.216.1',
  ]);
});

scenario(
  'a child zone is filled, then delegated, and only then emptied in the parent',
  async (aws) => {
    const parent = await aws.createZone({ name: 'example.com' });
    const existing = await aws.createZone({ name: 'own.example.com' });
    const records = ['lab', 'own'].flatMap((child) => [
      { name: `${child}.example.com`, public: [address, Target.text('apex')] },
      { name: `*.${child}.example.com`, public: Target.endpoint('ingress') },
      { name: `a.${child}.example.com`, public: Target.hostname('a.example.net') },
      { name: `b.${child}.example.com`, public: address, routing: { weight: 1, healthCheck: {} } },
    ]);
    const endpoints = { ingress: { dnsName: blue } };
    const project = layoutProject(aws);
    await project.synth({ zones: { public: ['example.com'] }, records }, { endpoints });
    await project.apply();

    const since = aws.route53.batches.length;
    const questions = records.map(({ name }) => `${name.replace('*', 'any')} A`);
    const unanswered = aws.route53.watch(parent, questions);
    await project.synth(
      {
        zones: { public: ['example.com', 'lab.example.com', 'own.example.com'] },
        records: [...records, { name: 'own.example.com', public: Target.ns(['ns1.example.net']) }],
      },
      { endpoints, zones: { public: { 'lab.example.com': { create: true } } } },
    );
    await project.apply();
    for (const child of ['lab.example.com', 'own.example.com']) {
      const order = aws.route53.batches
        .slice(since)
        .filter(({ types }) => Object.keys(types)[0].endsWith(child))
        .map(({ zoneId, types }) =>
          zoneId === parent ? `parent ${types[child]?.sort() ?? ''}` : 'child',
        );
      expect(order).toEqual([
        ...Array(5).fill('child'),
        'parent A,NS,TXT',
        ...Array(5).fill(expect.stringMatching(/^parent/)),
      ]);
    }
    expect(await zoneLines(aws, parent)).toEqual([
      expect.stringContaining('lab.example.com NS 172800'),
      'own.example.com NS 300 ns1.example.net',
    ]);
    expect(await zoneLines(aws, existing)).toHaveLength(5);
    expect([...unanswered]).toEqual([]);
    expect(aws.route53.deletedInUse).toEqual([]);
    await project.expectEmptyPlan();
  },
);

scenario(
  'the emulator refuses what Route53 refuses, and keeps nothing of such a batch',
  async (aws) => {
    const zoneId = await aws.createZone({ name: 'example.com' });
    const a = plain('www.example.com', 'A', '192.0.2.1');
    const weighted = { ...a, SetIdentifier: 'a', Weight: 1 };
    const other = { ...a, SetIdentifier: 'b' };
    const refusals = [
      [[a, { ...a, TTL: 5 }], 'already exists'],
      [[a, weighted], 'mixes routing policies'],
      [[weighted, { ...other, Region: 'eu-west-1' }], 'mixes routing policies'],
      [[weighted, { ...other, Weight: 1, TTL: 5 }], 'different TTLs'],
      [[a, plain(a.Name, 'CNAME', 'example.net')], 'CNAME beside other data'],
    ] as const;
    for (const [sets, reason] of refusals) {
      await expect(aws.createRecordSets(zoneId, sets)).rejects.toThrow(reason);
    }
    expect(await aws.recordSets(zoneId)).toEqual([]);
  },
);
