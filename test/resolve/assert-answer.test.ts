import { assertAnswer, DnsLayout, Platform, Target } from 'cluster-dns';
import { DnsRecords } from 'cluster-dns/cdk8s';
import { errorsOf, newChart } from '../platforms/synth';

const platform = Platform.k3s({ coreDnsVersion: '1.14.7' });
const service = { name: 'web', namespace: 'prod' };
const records = [
  { name: '*.apps.example.com', cluster: Target.service(service) },
  { name: 'db.apps.example.com', cluster: Target.addresses(['192.0.2.1', '192.0.2.2']) },
];

test.each([
  ['a layout', new DnsLayout({ platform, records })],
  ["an app's records", new DnsRecords(newChart(), 'dns', { platform, records })],
])('a wrong answer of %s fails with its lookup', (_, source) => {
  assertAnswer(source, 'cart.apps.example.com', { service });
  assertAnswer(source, 'db.apps.example.com', { addresses: ['192.0.2.2', '192.0.2.1'] });
  expect(() => assertAnswer(source, 'db.apps.example.com', { service })).toThrow(
    /service: expected .*web.*got undefined\nThe lookup:[^]*record db\.apps\.example\.com matches/,
  );
});

test.each([{}, { adresses: [] }, { service, name: 'web' }, undefined])(
  '%j is no expectation',
  (expected) => {
    const layout = new DnsLayout({ platform, records });
    expect(errorsOf(() => assertAnswer(layout, 'a.apps.example.com', expected))).toHaveLength(1);
  },
);
