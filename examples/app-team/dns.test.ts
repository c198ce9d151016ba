import { test } from 'node:test';
import { assertAnswer } from 'cluster-dns';
import { dns } from './main';

// assertAnswer works under jest too.
test('pods reach the cart through the ingress controller', () => {
  assertAnswer(dns, 'cart.example.com', { service: { name: 'traefik', namespace: 'ingress' } });
});

test('the rest of the zone is left to the upstream', () => {
  assertAnswer(dns, 'www.example.com', { outcome: 'outside' });
});
