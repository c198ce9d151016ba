import { Route53Record } from '@cdktf/provider-aws/lib/route53-record';
import { DnsLayout, Target } from 'cluster-dns';
import { Route53Dns } from 'cluster-dns/cdktf';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Aws } from '../harness';
import { layoutProject, plain, platform, zoneLines } from './project';
import { RELEASED_LAYOUT, RELEASED_PROPS } from './released';

const address = Target.addresses('93.184.216.1');
const DESTROY = ['plan', '-destroy'];

/** The names of the sets that a refusal protects. */
const protectedIn = (said: string) =>
  Array.from(said.matchAll(/expendable\["\{ name: '([\w.*]+)'/g), ([, name]) => name).sort();

export async function takenOver(aws: Aws) {
  const zoneId = await aws.createZone({ name: 'example.com' });
  const weighted = (id) => ({
    ...plain('api.example.com', 'A', '192.0.2.9'),
    SetIdentifier: id,
    Weight: 1,
  });
  await aws.createRecordSets(zoneId, [
    plain('*.example.com', 'A', '192.0.2.9'),
    plain('shop.example.com', 'A', '192.0.2.9'),
    ...['a ${x}', 'b'].map(weighted),
  ]);
  const [star, shop, own] = ['*', 'shop', 'own'].map((label) => ({
    name: `${label}.example.com`,
    public: address,
  }));
  const [a, b] = ['a ${x}', 'b'].map((setIdentifier) => ({
    name: 'api.example.com',
    public: address,
    ttl: 60,
    routing: { weight: 1, setIdentifier },
  }));
  const zones = { public: ['example.com'] };
  const layout = { name: 'prod', zones, records: [star, shop, own, a, b] };
  const taking = { importExisting: [star.name, a.name], adopt: [shop.name] };
  const all = [star.name, a.name, b.name, shop.name];
  const unanswered = aws.route53.watch(zoneId, ['any.example.com A', 'api.example.com A']);
  const project = layoutProject(aws);
  await project.synth(layout, taking);
  // Only a creation is tainted when it is interrupted, so an adoption must be an update.
  expect(await project.apply()).toContain('update dns__prod__public__example_com__shop__HOST');

  await project.synthStack(() => undefined);
  expect(await project.refusal()).toMatch(/shop\.example\.com[^]*restore_the_construct/);

  const second = new DnsLayout({ name: 'second', platform });
  await project.synth({ ...layout, name: 'next' }, taking, (stack) => {
    new Route53Dns(stack, 'second', { layout: second });
  });
  const renamed = await project.refusal();
  expect(renamed).toContain('would delete the records of prod. If the layout was renamed');
  expect(protectedIn(renamed)).toEqual(all);

  // The sets stay protected once the props no longer list them, and through a rename.
  const next = { ...layout, name: 'next' };
  await project.synth(next, { renamedFrom: 'prod' });
  await project.apply();
  expect(protectedIn(await project.refusal(DESTROY))).toEqual(all);

  const other = await aws.createZone({ name: 'example.com' });
  const bound = (id) => ({ zones: { public: { 'example.com': { zoneId: id } } } });
  await project.synth({ ...next, records: [star, a] }, bound(other));
  expect(protectedIn(await project.refusal())).toEqual(all);

  const expendable = [shop.name, { name: b.name, setIdentifier: 'b' }];
  await project.synth({ ...next, records: [star, a] }, { ...bound(zoneId), expendable });
  expect(await project.apply()).toEqual(
    ['api__HOST__b', 'own__HOST', 'shop__HOST'].map(
      (id) => `delete dns__next__public__example_com__${id}`,
    ),
  );

  const left = await zoneLines(aws, zoneId);
  await project.synth({ ...next, records: [star, a] }, { ...bound(zoneId), unmanage: true });
  expect(await project.refusal(['destroy', '-auto-approve'])).toContain(
    'Deploy once, and then destroy',
  );
  await project.apply();
  await project.apply('destroy');
  expect(await zoneLines(aws, zoneId)).toEqual(left);
  expect([...unanswered]).toEqual([]);
}

export async function ownResource(aws: Aws) {
  const zoneId = await aws.createZone({ name: 'example.com' });
  const project = layoutProject(aws);
  const names = ['www', 'shop', 'docs'];
  await project.synthStack((stack) => {
    for (const name of names) {
      new Route53Record(stack, name, {
        zoneId,
        name,
        type: 'A',
        ttl: 300,
        records: ['93.184.216.1'],
      });
    }
  });
  await project.apply();

  const records = names.map((name) => ({ name: `${name}.example.com`, public: address }));
  const unanswered = aws.route53.watch(
    zoneId,
    records.map(({ name }) => `${name} A`),
  );
  const layout = { zones: { public: ['example.com'] }, records };
  await project.synth(layout, { importExisting: ['www.example.com'], adopt: ['shop.example.com'] });
  const said = await project.refusal();
  expect(said).toContain('run terraform state rm aws_route53_record.www first');
  expect(said).toContain('run terraform state rm aws_route53_record.shop first');
  expect(said).toContain('A set of docs.example.com already exists');

  await project.terraform(['state', 'rm', 'aws_route53_record.www', 'aws_route53_record.shop']);
  await project.synth(layout, { importExisting: records.map(({ name }) => name) }, (stack) =>
    stack.addOverride('removed', [
      { from: 'aws_route53_record.docs', lifecycle: { destroy: false } },
    ]),
  );
  await project.apply();
  await project.expectEmptyPlan();
  expect([...unanswered]).toEqual([]);
}

const TAKEN = ['shop.example.com', 'www.example.com'];

/** A project whose state a release wrote. */
async function deployedBy(aws: Aws, release: string) {
  const zoneId = await aws.createZone({ name: 'example.com' });
  await aws.createZone({ name: 'internal.example.com', vpcId: await aws.createVpc() });
  await aws.createRecordSets(
    zoneId,
    TAKEN.map((name) => plain(name, 'A', '192.0.2.9')),
  );
  const project = layoutProject(aws);
  await project.synthStack(() => undefined);
  const path = join(project.folder, 'cdk.tf.json');
  const [current, released] = [
    path,
    join(__dirname, `../../fixtures/release-${release}/route53/cdk.tf.json`),
  ].map((file) => JSON.parse(readFileSync(file, 'utf8')));
  writeFileSync(path, JSON.stringify({ ...released, terraform: current.terraform }));
  expect(await project.apply()).toHaveLength(12);
  const since = aws.route53.batches.length;

  return { project, batches: () => aws.route53.batches.slice(since) };
}

export async function upgradeWithRename(aws: Aws) {
  const { project, batches } = await deployedBy(aws, '0.1.0');
  await project.synth({ ...RELEASED_LAYOUT, name: 'next' }, RELEASED_PROPS);
  const said = await project.refusal();
  expect(said).toMatch(/set of docs.example.com already exists.*renamedFrom/);
  expect(said).toMatch(/also holds the set of www.example.com.*renamedFrom/);

  await project.synth(RELEASED_LAYOUT, RELEASED_PROPS);
  expect(await project.apply()).toEqual([]);
  expect(batches()).toEqual([]);
}

export async function upgradeWithTaint(aws: Aws) {
  const { project, batches } = await deployedBy(aws, '0.2.0');
  // As an interrupted adopt of that release left it.
  const shop = 'aws_route53_record.dns__prod__public__example_com__shop__HOST';
  await project.synth(RELEASED_LAYOUT, RELEASED_PROPS);
  await project.terraform(['taint', shop]);
  expect(await project.refusal()).toMatch(/set of shop.example.com already exists.*untaint/);
  await project.terraform(['untaint', shop]);

  expect(await project.refusal(DESTROY)).toContain('www__HOST has lifecycle.prevent_destroy');
  expect(await project.apply()).toEqual([]);
  expect(protectedIn(await project.refusal(DESTROY))).toEqual(TAKEN);
  expect(batches()).toEqual([]);
}
