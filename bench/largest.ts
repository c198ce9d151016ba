import { App, Chart } from 'cdk8s';
import { DnsLayout, DnsLayoutError, Platform, type RecordProps } from 'cluster-dns';
import { DnsRecords } from 'cluster-dns/cdk8s';
import * as layouts from './layouts';

const stated = { coreDnsVersion: '1.14.7' };
const PLATFORMS = {
  'Self-managed': Platform.selfManaged({ clusterIp: '10.96.0.10' }),
  k3s: Platform.k3s(stated),
  'k3s, version unknown': Platform.k3s({ coreDnsVersion: 'unknown' }),
  AKS: Platform.aks(stated),
  vcluster: Platform.vcluster(stated),
  RKE2: Platform.rke2(stated),
  'EKS add-on': Platform.eksAddon(stated),
};

/** A table of the most records that each platform accepts, found by bisection. */
export function largestLayouts(): string {
  // Layouts this large all warn of their size.
  console.warn = () => undefined;
  const rows = Object.entries(PLATFORMS).map(([title, platform]) =>
    row(title, (records) => new DnsLayout({ platform, records })),
  );
  const grant = layouts.selfManaged({ teams: [layouts.team] }).team(layouts.team.name);
  const inGrant = (records: readonly RecordProps[]): void => {
    const app = new App();
    new DnsRecords(new Chart(app, 'app'), 'dns', {
      grant,
      records: records.map((record) => ({
        ...record,
        name: record.name.replace(/example\.com$/, 'big.internal'),
      })),
    });
    app.synthYaml();
  };
  return [
    '| Where | Wildcards, each to its own Service | Exact names, each with its own address |',
    '| --- | --- | --- |',
    ...rows,
    row("One team's grant", inGrant),
  ].join('\n');
}

function row(title: string, build: (records: readonly RecordProps[]) => unknown): string {
  const counts = [layouts.wildcards, layouts.teamRecords].map((make) =>
    mostAccepted((count) => build(make(count))).toLocaleString('en'),
  );
  return `| ${[title, ...counts].join(' | ')} |`;
}

/** To the nearest hundred below. */
function mostAccepted(attempt: (count: number) => unknown): number {
  let [accepted, refused] = [0, 501];
  while (refused - accepted > 1) {
    // Most limits are low, and large layouts are slow to try.
    const middle = Math.min((accepted + refused) >> 1, 2 * accepted + 16);
    try {
      attempt(100 * middle);
      accepted = middle;
    } catch (error) {
      if (!(error instanceof DnsLayoutError)) throw error;
      refused = middle;
    }
  }
  return 100 * accepted;
}
