import { DnsLayout, Target } from 'cluster-dns';
import { Route53Dns, Route53Records } from 'cluster-dns/cdktf';
import { Construct } from 'constructs';
import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Aws, scratchFolder } from '../harness';
import { actionsOf, blue, plain, platform, terraformProject, zoneLines } from './project';

const ingress = Target.endpoint('ingress');
const green = 'green-123456789.eu-west-1.elb.amazonaws.com';
const toBlue = `alias ${blue} Z26RNL4JYFTOTI`;
const toGreen = `alias ${green} Z32O12XQLNTSW2`;

/** The strings of a TXT value, as bytes. */
function stringsOf(value: string): Buffer[] {
  return [...value.matchAll(/"((?:[^"\\]|\\.)*)"/g)].map(([, string]) =>
    Buffer.from(
      string.replace(/\\(\d{3}|.)/g, (_, code) =>
        code.length === 3 ? String.fromCharCode(parseInt(code, 8)) : code,
      ),
      'latin1',
    ),
  );
}

export async function lifeCycle(aws: Aws) {
  const vpcId = await aws.createVpc();
  const shared = await aws.createZone({ name: 'example.com' });
  const own = await aws.createZone({ name: 'example.com', vpcId });
  const theirAlias = {
    DNSName: green,
    HostedZoneId: 'Z32O12XQLNTSW2',
    EvaluateTargetHealth: false,
  };
  await aws.createRecordSets(shared, [
    { Name: '*.apps.green.example.com', Type: 'A', AliasTarget: theirAlias },
    {
      Name: '*.both.example.com',
      Type: 'A',
      SetIdentifier: 'green',
      Weight: 1,
      AliasTarget: theirAlias,
    },
    plain('www.example.com', 'TXT', '"theirs"'),
  ]);
  const theirs = await zoneLines(aws, shared);
  const text =
    'say "hi" \\ ${var.x} %{if} $${a} $$${b} %%{c} \n' + 'é😀'.repeat(60) + 'k'.repeat(300);

  const first = [
    { name: '*.apps.example.com', public: ingress, private: ingress },
    {
      name: 'Example.COM.',
      public: [
        ingress,
        Target.text('v=spf1 exists:%{i}.example.net -all'),
        Target.mx({ host: 'mail.example.net' }),
        Target.caa({ tag: 'issue', value: 'letsencrypt.org' }),
      ],
    },
    { name: '*.both.example.com', public: ingress, routing: { weight: 9 } },
    { name: '_sip._tcp.example.com', public: Target.srv({ host: 'sip.example.net', port: 5060 }) },
    { name: 'key._domainkey.example.com', public: Target.text(text) },
    { name: 'docs.example.com', public: Target.addresses('192.0.2.3'), ttl: 60 },
    { name: 'blog.example.com', public: Target.hostname('pages.example.net') },
    { name: 'www.example.com', public: Target.addresses(['192.0.2.2', '192.0.2.1']) },
    { name: 'db.example.com', private: Target.addresses('fd00::1') },
  ];
  const project = terraformProject(aws);
  let policy;
  const synth = (records, dnsName, path = 'dns') =>
    project.synth((stack) => {
      const zones = { public: ['example.com'], private: ['example.com'] };
      const layout = new DnsLayout({ name: 'blue', platform, zones, records });
      const endpoints = { ingress: { dnsName } };
      policy = new Route53Dns(new Construct(stack, path), path, { layout, endpoints }).iamPolicy();
    });
  const expectZones = async (inPublic, inPrivate) => {
    const lines = await zoneLines(aws, shared);
    expect(lines.filter((line) => !line.startsWith('key.'))).toEqual(
      [...theirs, ...inPublic].sort(),
    );
    expect(await zoneLines(aws, own)).toEqual(inPrivate);
  };
  const constant = [
    '_sip._tcp.example.com SRV 300 0 0 5060 sip.example.net',
    'blog.example.com CNAME 300 pages.example.net',
    'example.com CAA 300 0 issue "letsencrypt.org"',
    'example.com MX 300 10 mail.example.net',
    'example.com TXT 300 "v=spf1 exists:%{i}.example.net -all"',
  ];
  const db = 'db.example.com AAAA 300 fd00::1';

  await synth(first, blue);
  await project.apply();
  await expectZones(
    [
      ...constant,
      `*.apps.example.com A ${toBlue}`,
      `*.both.example.com A blue=9 ${toBlue}`,
      `example.com A ${toBlue}`,
      'docs.example.com A 60 192.0.2.3',
      'www.example.com A 300 192.0.2.1, 192.0.2.2',
    ],
    [`*.apps.example.com A ${toBlue}`, db],
  );
  const key = (await aws.recordSets(shared)).find(({ Name }) => Name.startsWith('key.'));
  const strings = stringsOf(key.ResourceRecords[0].Value);
  expect(Buffer.concat(strings).toString()).toBe(text);
  expect(Math.max(...strings.map(({ length }) => length))).toBeLessThanOrEqual(255);

  await synth(first.toReversed(), blue, 'moved');
  await project.expectEmptyPlan();
  const copy = scratchFolder('tofu');
  copyFileSync(join(project.folder, 'cdk.tf.json'), join(copy, 'cdk.tf.json'));
  await aws.tofu(copy, ['init']);
  expect((await aws.tofu(copy, ['plan'])).stdout).toContain('No changes.');

  // Another balancer, an address turned into an alias, and a plain set into a weighted one.
  const changes = {
    'docs.example.com': { public: ingress },
    'www.example.com': { routing: { weight: 5 } },
  };
  const second = first.map((record) => ({ ...record, ...changes[record.name] }));
  await synth(second, green);
  expect(await project.apply()).toEqual([
    'update dns__blue__private__example_com__STAR_apps__HOST',
    'update dns__blue__public__example_com__HOST',
    'update dns__blue__public__example_com__STAR_apps__HOST',
    'update dns__blue__public__example_com__STAR_both__HOST',
    'update dns__blue__public__example_com__docs__HOST',
    'update dns__blue__public__example_com__www__HOST',
  ]);
  const changed = [
    ...constant,
    `*.both.example.com A blue=9 ${toGreen}`,
    `example.com A ${toGreen}`,
    `docs.example.com A ${toGreen}`,
    'www.example.com A blue=5 300 192.0.2.1, 192.0.2.2',
  ];
  const apps = `*.apps.example.com A ${toGreen}`;
  await expectZones([...changed, apps], [apps, db]);

  await synth(second.slice(1), green);
  expect(await project.apply()).toEqual([
    'delete dns__blue__private__example_com__STAR_apps__HOST',
    'delete dns__blue__public__example_com__STAR_apps__HOST',
  ]);
  await expectZones(changed, [db]);

  await project.apply('destroy');
  expect(await zoneLines(aws, shared)).toEqual(theirs);
  expect(await zoneLines(aws, own)).toEqual([]);
  expect(project.actions()).toEqual(actionsOf(policy).sort());
}

export async function adoption(aws: Aws) {
  const zoneId = await aws.createZone({ name: 'example.net' });
  await aws.createRecordSets(zoneId, [plain('shop.example.net', 'A', '192.0.2.9')]);
  const grant = new DnsLayout({
    platform,
    zones: { public: ['example.net'] },
    teams: [{ name: 'shop', zones: ['shop.example.net'], views: ['public'] }],
  }).team('shop');
  const project = terraformProject(aws);
  const synth = (address, adopt?) =>
    project.synth((stack) => {
      const records = [{ name: 'shop.example.net', public: Target.addresses(address), ttl: 60 }];
      new Route53Records(stack, 'dns', { grant, records, adopt });
    });

  await synth('192.0.2.1');
  expect(await project.refusal()).toContain('A set of shop.example.net already exists');

  await synth('192.0.2.1', ['SHOP.example.net.']);
  await project.apply();
  expect(await zoneLines(aws, zoneId)).toEqual(['shop.example.net A 60 192.0.2.1']);
}
