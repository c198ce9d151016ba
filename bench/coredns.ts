import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { App, Chart } from 'cdk8s';
import { Target } from 'cluster-dns';
import { DnsRecords } from 'cluster-dns/cdk8s';
import { teamFolder } from '../lib/compile/team-blocks';
import { COREFILE_PATH } from '../lib/corefile/tree';
import * as harness from '../test/live/harness';
import { coreDnsFiles } from '../test/support/files';
import { type Figure, interleave } from './figure';
import { kubeadmCorefile, templateList } from './hand-written';
import * as layouts from './layouts';

const HOST_ALIAS = { name: 'db.example.com', cluster: Target.hostname('pg.example.net') };
const WILDCARDS = 1000;
const TEAM_RECORDS = 10_000;
/** As long as the interval of `reload`, so that each sample pays for one reading of the Corefile. */
const SECONDS = Number(process.env.BENCH_SECONDS ?? 5);

/** CPU per query and memory of real CoreDNS, on generated and on hand-written Corefiles. */
export async function coreDnsFigures(): Promise<Figure[]> {
  const version = harness.coreDnsVersion();
  const apiServer = await harness.startApiServer();
  await harness.startUpstream({
    records: [{ name: 'pg.example.net', type: 'A', data: '198.51.100.1' }],
  });
  await apiServer.apply(layouts.services(WILDCARDS));
  const start = (files: harness.Files): Promise<harness.CoreDns> =>
    harness.startCoreDns({ apiServer, files });
  const byHand = (extra: string[] = []): Promise<harness.CoreDns> =>
    start({ [COREFILE_PATH]: kubeadmCorefile(version, extra) });

  const servers = {
    empty: await start(generated(0, 0)),
    wildcards: await start(generated(WILDCARDS, 0)),
    aliases: await start(
      coreDnsFiles(
        layouts.selfManaged({ records: [...layouts.wildcards(1), HOST_ALIAS] }, version).model,
      ),
    ),
    smallTeam: await start(generated(0, 10)),
    largeTeam: await start(generated(0, TEAM_RECORDS)),
    kubeadm: await byHand(),
    templates: await byHand(templateList(WILDCARDS)),
  };
  // A step that shares no factor with the count visits every record, in no helpful order.
  const names = (count: number, nameOf: (n: number, query: number) => string): string =>
    queryFile(layouts.range(500_000).map((query) => nameOf((query * 7919) % count, query)));
  const services = names(WILDCARDS, (n) => `web${n}.default.svc.cluster.local`);
  const teamNames = (count: number): string => names(count, (n) => `host${n}.big.internal`);
  const [fewHosts, manyHosts] = [teamNames(10), teamNames(TEAM_RECORDS)];
  const repeated = queryFile([`shop.${layouts.wildcardZone(0)}`]);
  const ofHost = queryFile([HOST_ALIAS.name]);
  let batch = 0;
  const unrepeated = (): string => {
    batch++;
    return names(WILDCARDS, (n, query) => `q${batch}x${query}.${layouts.wildcardZone(n)}`);
  };

  const cpu = await interleave({
    empty: () => microsecondsPerQuery(servers.empty, services),
    beside: () => microsecondsPerQuery(servers.wildcards, services),
    kubeadm: () => microsecondsPerQuery(servers.kubeadm, services),
    wildcard: () => microsecondsPerQuery(servers.wildcards, unrepeated()),
    repeated: () => microsecondsPerQuery(servers.aliases, repeated),
    host: () => microsecondsPerQuery(servers.aliases, ofHost),
    templates: () => microsecondsPerQuery(servers.templates, unrepeated()),
    smallTeam: () => microsecondsPerQuery(servers.smallTeam, fewHosts),
    largeTeam: () => microsecondsPerQuery(servers.largeTeam, manyHosts),
  });
  await Promise.all(Object.values(servers).map((server) => server.stop()));

  const settled = (files: harness.Files) => async (): Promise<number> => {
    const server = await start(files);
    await microsecondsPerQuery(server, services, 2);
    const resident = megabytes(server, 'VmRSS');
    await server.stop();
    return resident;
  };
  const memory = await interleave({
    none: settled(generated(0, 0)),
    full: settled(generated(WILDCARDS, TEAM_RECORDS)),
  });
  await harness.stopEverything();

  const wildcard = 'One of 1,000 wildcards';
  const rows: [string, string, number[], number[], number][] = [
    ['A Service, beside 1,000 wildcards', 'With none', cpu.beside, cpu.empty, 1.05],
    ['A Service, empty layout', "kubeadm's Corefile", cpu.empty, cpu.kubeadm, 1],
    ['A repeated query for a Service wildcard', 'A cached Service', cpu.repeated, cpu.empty, 1.3],
    ['The same for an alias of a host name', 'A cached Service', cpu.host, cpu.empty, 1.3],
    [wildcard, 'A `template` list', cpu.wildcard, cpu.templates, 1 / 12],
    [wildcard, 'A cached Service', cpu.wildcard, cpu.empty, 1.7],
    ['One of 10,000 team records', 'One of 10', cpu.largeTeam, cpu.smallTeam, 1.5],
  ];
  return [
    ...rows.map(([work, baseline, samples, baselineSamples, goal]) => ({
      ...{ work, baseline, samples, baselineSamples, goal },
      unit: 'µs',
    })),
    {
      work: 'Memory, 1,000 wildcards and 10,000 team records',
      baseline: 'With none',
      unit: 'MB',
      samples: memory.full,
      baselineSamples: memory.none,
      goal: 1.6,
    },
  ];
}

function generated(wildcards: number, teamRecords: number): harness.Files {
  const { team } = layouts;
  const layout = layouts.selfManaged(
    { records: layouts.wildcards(wildcards), teams: teamRecords > 0 ? [team] : [] },
    harness.coreDnsVersion(),
  );
  if (teamRecords === 0) return coreDnsFiles(layout.model);
  const { configMap } = new DnsRecords(new Chart(new App(), 'team'), 'dns', {
    grant: layout.team(team.name),
    records: layouts.teamRecords(teamRecords),
  });
  return { ...coreDnsFiles(layout.model), [teamFolder(team.name)]: configMap.toJson().data };
}

export function queryFile(names: readonly string[]): string {
  const file = join(harness.scratchFolder('queries'), 'queries');
  writeFileSync(file, names.map((name) => `${name} A\n`).join(''));
  return file;
}

/** Of several servers, the first is asked, and the time of all is counted. */
export async function microsecondsPerQuery(
  servers: harness.CoreDns | readonly harness.CoreDns[],
  queries: string,
  seconds = SECONDS,
): Promise<number> {
  const all = [servers].flat();
  const [server] = all;
  const used = (): number => all.reduce((sum, one) => sum + cpuNanoseconds(one), 0);
  const [first = ''] = readFileSync(queries, 'utf8').split(' ', 1);
  if (harness.addressesOf(await harness.ask(server, first)).length === 0) {
    throw new Error(`${first} has no address, so its speed means nothing.`);
  }
  const before = used();
  const load = ['-d', queries, '-l', String(seconds), '-q', '20'];
  const { stdout } = await harness.run(['dnsperf', '-s', server.address, ...load]);
  const spent = used() - before;
  const answered = /Response codes:\s+NOERROR (\d+) \(100\.00%\)/.exec(stdout)?.[1];
  if (answered === undefined) throw new Error(`Not every query was answered:\n${stdout}`);
  return spent / 1000 / Number(answered);
}

/** The scheduler's own account of the time that the process's threads have run. */
export function cpuNanoseconds({ pid }: harness.CoreDns): number {
  return readdirSync(`/proc/${pid}/task`)
    .map((task) => parseInt(readFileSync(`/proc/${pid}/task/${task}/schedstat`, 'utf8')))
    .reduce((sum, nanoseconds) => sum + nanoseconds);
}

function megabytes({ pid }: harness.CoreDns, field: string): number {
  const status = readFileSync(`/proc/${pid}/status`, 'utf8');
  return Number(new RegExp(`${field}:\\s+(\\d+)`).exec(status)?.[1]) / 1024;
}
