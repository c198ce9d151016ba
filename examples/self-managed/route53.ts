import { AwsProvider } from '@cdktf/provider-aws/lib/provider';
import { App, S3Backend, TerraformStack } from 'cdktf';
import { Route53Dns } from 'cluster-dns/cdktf';
import { layout } from './layout';

const app = new App();
const stack = new TerraformStack(app, 'dns');
// Name a bucket of yours. Without a backend, the state would be lost with the checkout.
// The key is this project's alone, as `cluster-dns init` makes it. The lock needs Terraform 1.10.
new S3Backend(stack, {
  bucket: 'my-terraform-state',
  key: 'dns/self-managed.tfstate',
  region: 'us-east-1',
}).addOverride('use_lockfile', true);
new AwsProvider(stack, 'aws', { region: 'us-east-1' });
new Route53Dns(stack, 'dns', {
  layout,
  // The host name in the ingress Service's status.
  endpoints: { ingress: { dnsName: 'ingress-0123456789abcdef.elb.us-east-1.amazonaws.com' } },
});
app.synth();
