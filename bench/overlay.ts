import { Platform, DnsLayout, Target } from 'cluster-dns';
import * as harness from '../test/live/harness';
import { CLUSTER_IP, servePlatform } from '../test/live/platforms/stand-in';
import { App, Chart } from 'cdk8s';
import { DnsRecords } from 'cluster-dns/cdk8s';
import { microsecondsPerQuery, queryFile } from './coredns';
import { type Figure, interleave } from './figure';
import { range } from './layouts';

const HOSTS = [10, 200];

/** CPU for an Ingress's host that lies over a zone, beside the same host in an ordinary team zone. */
export async function overlayFigures(): Promise<Figure[]> {
  console.warn = () => undefined;
  const apiServer = await harness.startApiServer();
  await harness.startUpstream();
  await apiServer.createService({ name: 'gateway', namespace: 'ingress', clusterIP: '10.96.7.1' });
  const cluster = Target.service({ name: 'gateway', namespace: 'ingress' });
  const figures: Figure[] = [];
  for (const kind of ['selfManaged', 'k3s'] as const) {
    for (const count of HOSTS) {
      const hosts = (zone: string): string[] => range(count).map((n) => `host${n}.${zone}`);
      const layout = new DnsLayout({
        platform: Platform[kind]({
          clusterIp: CLUSTER_IP,
          coreDnsVersion: harness.coreDnsVersion(),
        }),
        teams: [
          { name: 'over', zones: ['example.com'], undeclared: 'upstream' },
          { name: 'whole', zones: ['example.net'], undeclared: 'nxdomain' },
        ],
      });
      const configMaps = ['over', 'whole'].map((team) => {
        const grant = layout.team(team);
        const records = grant.zones.flatMap(hosts).map((name) => ({ name, cluster }));
        return new DnsRecords(new Chart(new App(), team), 'dns', {
          grant,
          records,
        }).configMap.toJson();
      });
      const running = await servePlatform(apiServer, layout, { configMaps });
      const cost = (zone: string) => (): Promise<number> =>
        microsecondsPerQuery(running.servers, queryFile(hosts(zone)));
      const { over, whole } = await interleave({
        over: cost('example.com'),
        whole: cost('example.net'),
      });
      await running.stop();
      figures.push({
        work: `One of ${count} hosts over a zone, ${kind === 'k3s' ? kind : 'self-managed'}`,
        baseline: 'In an ordinary team zone',
        unit: 'µs',
        samples: over,
        baselineSamples: whole,
        goal: 1.5,
      });
    }
  }
  await harness.stopEverything();
  return figures;
}
