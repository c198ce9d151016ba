import { readFileSync } from 'node:fs';
import { ApiObject, App, Chart } from 'cdk8s';
import { Target } from 'cluster-dns';
import { DnsRecords } from 'cluster-dns/cdk8s';

const app = new App();
const chart = new Chart(app, 'shop', { namespace: 'shop' });

// Your app's Ingress. Gateway routes, cdk8s-plus constructs and Helm charts count too.
const backend = { service: { name: 'cart', port: { number: 80 } } };
new ApiObject(chart, 'ingress', {
  apiVersion: 'networking.k8s.io/v1',
  kind: 'Ingress',
  metadata: { name: 'cart' },
  spec: {
    ingressClassName: 'traefik',
    rules: [
      { host: 'cart.example.com', http: { paths: [{ path: '/', pathType: 'Prefix', backend }] } },
    ],
  },
});

// Pods reach each of the chart's hosts through the ingress controller's Service.
export const dns = new DnsRecords(chart, 'dns', {
  grant: JSON.parse(readFileSync('grant.json', 'utf8')),
});
dns.addHostsFrom(chart, { cluster: Target.service({ name: 'traefik', namespace: 'ingress' }) });

app.synth();
