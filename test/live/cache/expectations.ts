import { addressesOf, ask, eventually } from '../harness';
import { cachePods, outageAfter, serversOf } from './cluster';

/** Every lookup of the client on node 1, and of that on node 2, ends at the cache on its node. */
export function expectOwnCaches(cluster, clients) {
  return eventually(async () => {
    for (const [index, pod] of (await cachePods(cluster)).entries()) {
      expect(await serversOf(cluster, index + 1, clients[index])).toEqual([pod.status.podIP]);
    }
  });
}

/** The control plane shares its cores with the test, so a slow attempt is repeated, twice at most. */
export async function expectQuickFailover(cluster, fault, options = {}) {
  const outages = [await outageAfter(cluster, fault, options)];
  while (Math.min(...outages) >= 2000 && outages.length < 3) {
    outages.push(await outageAfter(cluster, fault, options));
  }
  expect(Math.min(...outages)).toBeLessThan(2000);
  // A hang that loses no question was not on their path.
  if (fault === 'hung') expect(Math.max(...outages)).toBeGreaterThan(0);
}

/** Asks for a Service and its alias before it exists, so that every layer has cached its absence. */
export async function expectNewServiceSoon(api, server, form) {
  const name = `new-${form.toLowerCase()}`;
  const service = `${name}.prod.svc.cluster.local`;
  expect(addressesOf(await ask(server, `${name}.prod.internal`))).toEqual([]);
  expect(addressesOf(await ask(server, service))).toEqual([]);
  const address = await api.createService({ name, namespace: 'prod' });
  const created = performance.now();
  let lastMiss = created;
  await eventually(async () => {
    const asked = performance.now();
    if (addressesOf(await ask(server, service)).includes(address)) return true;
    lastMiss = asked;
    return false;
  });
  expect(lastMiss - created).toBeLessThan(5000);
}
