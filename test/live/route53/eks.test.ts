import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { DnsLayout, Platform } from 'cluster-dns';
import { EksCoreDnsAddon } from 'cluster-dns/cdktf';
import { startAws } from '../harness';
import { terraformProject } from './project';

// The emulator has no add-ons, so these replies follow EKS's API reference, and only plans are made.
// @see https://docs.aws.amazon.com/eks/latest/APIReference/API_DescribeAddonVersions.html

const versionOf = (addonVersion, defaultVersion) => ({
  addonVersion,
  compatibilities: [{ clusterVersion: '1.33', defaultVersion }],
});
const REPLIES = {
  '/clusters/prod': { cluster: { name: 'prod', version: '1.33', status: 'ACTIVE', createdAt: 1 } },
  '/addons/supported-versions': {
    addons: [
      {
        addonName: 'coredns',
        addonVersions: [
          versionOf('v1.12.4-eksbuild.1', false),
          versionOf('v1.11.4-eksbuild.2', true),
        ],
      },
    ],
  },
  '/clusters/prod/addons/coredns': {
    addon: {
      addonName: 'coredns',
      clusterName: 'prod',
      status: 'ACTIVE',
      addonVersion: 'v1.11.3-eksbuild.1',
      createdAt: 1,
      modifiedAt: 1,
    },
  },
};

let project;
let eks;
let env;
beforeAll(async () => {
  project = terraformProject(await startAws(), { logsCalls: false });
  eks = createServer(({ url }, reply) => {
    const body = REPLIES[url.replace(/\?.*/, '')];
    reply.writeHead(body ? 200 : 404).end(JSON.stringify(body ?? {}));
  }).listen(0, '127.0.0.1');
  await once(eks, 'listening');
  env = { AWS_ENDPOINT_URL_EKS: `http://127.0.0.1:${(eks.address() as AddressInfo).port}` };
});
afterAll(() => eks.close());

async function plan(coreDnsVersion, props) {
  const layout = new DnsLayout({ platform: Platform.eksAddon({ coreDnsVersion }) });
  await project.synth(
    (stack) => new EksCoreDnsAddon(stack, 'dns', { layout, clusterName: 'prod', ...props }),
  );
  const { code, stdout, stderr } = await project.terraform(['plan'], { env, check: false });
  return { code, output: (stdout + stderr).replace(/\s+/g, ' ') };
}

test.each([
  ['that EKS would pick', {}, 'v1.11.4-eksbuild.2'],
  ['that the cluster has', { importExisting: true }, 'v1.11.3-eksbuild.1'],
])("the plan fails unless the add-on's version %s is the layout's", async (_, props, build) => {
  expect(await plan('1.12.4', props)).toEqual({
    code: 1,
    output: expect.stringContaining(
      `The add-on is ${build}, and the layout's Corefile is for CoreDNS 1.12.4`,
    ),
  });
  expect(await plan(build.slice(1, 7), props)).toEqual({
    code: 0,
    output: expect.stringContaining(build),
  });
});
