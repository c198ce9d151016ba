import { Target } from 'cluster-dns';

// The program whose output each release left in test/fixtures/release-*/route53. 0.1.0 had no
// importExisting, and adopted those names too.

const address = Target.addresses('93.184.216.1');

export const RELEASED_LAYOUT = {
  name: 'prod',
  zones: { public: ['example.com', 'lab.example.com'], private: ['internal.example.com'] },
  records: [
    { name: 'www.example.com', public: address },
    { name: 'shop.example.com', public: address },
    { name: '*.apps.example.com', public: Target.endpoint('ingress') },
    { name: 'docs.example.com', public: Target.hostname('pages.example.net') },
    { name: 'example.com', public: [Target.text('a'), Target.addresses('2001:db8::1')] },
    { name: 'api.example.com', public: address, routing: { weight: 1, healthCheck: {} } },
    { name: 'a.lab.example.com', public: address },
    { name: 'db.internal.example.com', private: address },
  ],
};

export const RELEASED_PROPS = {
  endpoints: { ingress: { dnsName: 'ingress-0123456789abcdef.elb.us-east-1.amazonaws.com' } },
  zones: { public: { 'lab.example.com': { create: true } } },
  importExisting: ['www.example.com'],
  adopt: ['shop.example.com'],
};
