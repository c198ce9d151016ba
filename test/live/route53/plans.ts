import { AwsProvider } from '@cdktf/provider-aws/lib/provider';
import { TerraformDataSource, TerraformOutput } from 'cdktf';
import { DnsLayout, eksAddonConfigurationValues, Platform, Target } from 'cluster-dns';
import { EksCoreDnsAddon } from 'cluster-dns/cdktf';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { BALANCER_ZONES } from '../../../lib/platforms/aws/balancer-zones';
import { type Aws } from '../harness';
import { deferred, terraformProject } from './project';

export async function balancerZones(aws: Aws) {
  const project = terraformProject(aws);
  await project.synth((stack) => {
    const partitions = ['cn-north-1', 'us-gov-west-1'].map((region) => {
      const offline = { skipCredentialsValidation: 'true', skipRequestingAccountId: 'true' };
      const provider = new AwsProvider(stack, region, { alias: region, region, ...offline });
      return { prefix: region.replace(/[a-z]+-1$/, ''), provider };
    });
    const idOf = (region, type) => {
      const source = new TerraformDataSource(stack, `${region}-${type}`, {
        terraformResourceType: `aws_${type === 'classic' ? 'elb' : 'lb'}_hosted_zone_id`,
        provider: partitions.find(({ prefix }) => region.startsWith(prefix))?.provider,
      });
      source.addOverride('region', region);
      if (type !== 'classic') source.addOverride('load_balancer_type', type);
      return source.getStringAttribute('id');
    };
    const value = Object.keys(BALANCER_ZONES).map((region) =>
      ['classic', 'application', 'network'].map((type) => idOf(region, type)),
    );
    new TerraformOutput(stack, 'ids', { value });
  });
  expect((await project.plan()).outputs.ids.value).toEqual(
    Object.values(BALANCER_ZONES).map(([application, network]) => [
      application,
      application,
      network,
    ]),
  );
}

// The emulator has no add-ons, so this goes as far as the plan.
export async function eksAddon(aws: Aws) {
  const layout = new DnsLayout({
    platform: Platform.eksAddon({ coreDnsVersion: 'v1.11.4-eksbuild.2' }),
    records: [{ name: '*.prod.internal', cluster: Target.suffix('prod.svc.cluster.local') }],
  });
  const options = {
    autoscaling: { minReplicas: 3 },
    values: { podAnnotations: { note: '${var.x} %{if} $${a} "\\' } },
  };
  const project = terraformProject(aws);
  await project.synth((stack) => {
    const clusterName = deferred(stack, 'cluster', 'prod');
    new EksCoreDnsAddon(stack, 'dns', { layout, clusterName, ...options });
  });
  const { resources } = (await project.plan()).root_module;
  expect(resources.filter(({ type }) => type !== 'terraform_data')).toMatchObject([
    {
      type: 'aws_eks_addon',
      values: {
        addon_name: 'coredns',
        cluster_name: 'prod',
        configuration_values: eksAddonConfigurationValues(layout, options),
      },
    },
  ]);
}

export async function eksAddonImport(aws: Aws) {
  // The reply of EKS's DescribeAddon, for an add-on that the console made.
  const addon = {
    addonName: 'coredns',
    clusterName: 'prod',
    status: 'ACTIVE',
    addonVersion: 'v1.11.3-eksbuild.1',
    configurationValues: '{"replicaCount":7}',
    createdAt: 1,
    modifiedAt: 1,
  };
  const eks = createServer(({ url }, reply) => {
    reply
      .writeHead(url === '/clusters/prod/addons/coredns' ? 200 : 404)
      .end(JSON.stringify({ addon }));
  }).listen(0, '127.0.0.1');
  await once(eks, 'listening');
  const env = { AWS_ENDPOINT_URL_EKS: `http://127.0.0.1:${(eks.address() as AddressInfo).port}` };

  const layout = new DnsLayout({
    platform: Platform.eksAddon({ coreDnsVersion: 'v1.11.4-eksbuild.2' }),
  });
  const project = terraformProject(aws);
  await project.synth((stack) => {
    new EksCoreDnsAddon(stack, 'dns', { layout, clusterName: 'prod', importExisting: true });
  });
  const { stdout } = await project.terraform(['plan'], { env }).finally(() => eks.close());
  expect(stdout).toContain('"v1.11.3-eksbuild.1" -> "v1.11.4-eksbuild.2"');
  expect(stdout).toMatch(/- replicaCount += 7[^]*1 to import, 3 to add, 1 to change, 0 to destroy/);
}
