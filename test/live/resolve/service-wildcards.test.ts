import { DnsLayout, Platform } from 'cluster-dns';
import { ask, coreDnsWith, coreDnsWithout, startApiServer } from '../harness';
import { Deployment } from './deployment';

const WILDCARDS = ['*.shop', '*._tcp.web.shop', '*.db.shop'];
const WITH_ANY = ['any.shop', 'web.any'];

const [web, db] = ['web', 'db'].map((name) => ({ name, namespace: 'shop' }));

let apiServer;
beforeAll(async () => {
  apiServer = await startApiServer();
  await apiServer.createService(web);
  await apiServer.createHeadlessService({ ...db, addresses: ['10.244.0.7'] });
});

test.each([
  [coreDnsWithout('noServiceWildcards'), true],
  [coreDnsWith('noServiceWildcards', '* and any as plain names'), false],
])('resolve knows whether * and any match every Service on %s', async (version, matches) => {
  const clusterIp = '10.96.0.10';
  const layout = new DnsLayout({
    platform: Platform.selfManaged({ clusterIp, coreDnsVersion: version }),
  });
  const deployment = new Deployment(clusterIp, apiServer, version);
  await deployment.run(layout);

  for (const short of [...WILDCARDS, ...WITH_ANY]) {
    const name = `${short}.svc.cluster.local.`;
    for (const type of ['SRV', 'A'] as const) {
      const { rcode, answers } = await ask(deployment.main, name, type);
      // "any" is a name like any other, so only the list of Services shows that it is missing.
      const services = WITH_ANY.includes(short) ? [web, db] : undefined;
      const { outcome, steps } = layout.resolve(name, { type, services });
      const saysMatch = steps.some(({ text }) => text.includes('match every Service'));
      expect([name, rcode, answers.length > 0, outcome, saysMatch]).toEqual(
        matches
          ? [name, 'NOERROR', true, 'outside', true]
          : [name, 'NXDOMAIN', false, 'no-such-name', false],
      );
    }
  }
  for (const name of ['_web.shop.svc.cluster.local.', 'web._shop.svc.cluster.local.']) {
    const { rcode } = await ask(deployment.main, name, 'A');
    expect([rcode, layout.resolve(name).outcome]).toEqual(['NXDOMAIN', 'no-such-name']);
  }
  await deployment.main.stop();
});
