import { Testing } from 'cdk8s';
import { DnsLayout, DnsLayoutError, type Platform, Target } from 'cluster-dns';
import { DnsRecords } from 'cluster-dns/cdk8s';
import fc from 'fast-check';
import { teamFolder } from '../../../lib/compile/team-blocks';
import { reverseName } from '../../../lib/dns/address';
import { baseOf, parentOf } from '../../../lib/dns/name';
import { QUESTION_TYPES } from '../../../lib/resolve/resolution';
import { acceptedProps, anyName, clusterRecord, LABELS } from '../../support/layouts';
import { SERVERS, services } from './world';

const one = fc.constantFrom;
const some = (item, length) => fc.array(item, { minLength: length, maxLength: length });

/** What the step gives, or undefined where the library refuses it. */
function unlessRefused(step) {
  try {
    return step();
  } catch (error) {
    if (error instanceof DnsLayoutError) return undefined;
    throw error;
  }
}

/** One running server for each forwarder, so that the answer shows which was asked. */
function withLiveServers(props, pick) {
  const live = ({ tlsServerName, maxConcurrent, ...rest }) => ({
    ...rest,
    to: [pick(one(...SERVERS))],
  });
  return {
    ...props,
    forwards: props.forwards.map(live),
    ...(props.upstreams && { upstreams: live(props.upstreams) }),
  };
}

/** The names that mean something in a layout, and those just above and beneath them. */
function namesAround({ model, names }: DnsLayout, more = []) {
  const { clusterDomain, forwards, teams } = model;
  const svc = services.map(({ name, namespace }) => `${name}.${namespace}.svc.${clusterDomain}`);
  const bases = [
    ...[...names.records, ...names.exceptions, ...more].map(({ name }) => baseOf(name)),
    ...forwards.map(({ zone }) => zone),
    ...teams.flatMap(({ zones }) => zones),
  ];
  const base = fc.oneof(
    { arbitrary: one('example.com', ...bases), weight: 10 },
    { arbitrary: anyName, weight: 1 },
    { arbitrary: one(...svc), weight: 1 },
  );
  const label = one(...LABELS, 'web', 'prod');
  const depth = one(-1, 0, 0, 0, 1, 1, 1, 2, 3);
  return fc
    .tuple(base, depth, some(label, 3))
    .map(([name, levels, labels]) =>
      levels < 0 ? parentOf(name) || name : [...labels.slice(0, levels), name].join('.'),
    );
}

/** Aliases of what is there already: chains through records, suffixes, forwards and teams. */
function withChains(layout: DnsLayout, pick) {
  for (let count = 0; count < 8; count++) {
    const [name, target] = pick(some(namesAround(layout), 2));
    const record = pick(
      one(
        { name, cluster: Target.hostname(target) },
        { name: `*.${name}`, cluster: Target.hostname(target) },
        { name: `*.${name}`, cluster: Target.suffix(target) },
        { name: pick(one(name, `*.${name}`)), cluster: Target.upstream() },
        { name, cluster: Target.service(pick(one(...services))) },
      ),
    );
    layout = unlessRefused(() => layout.with({ records: [record] })) ?? layout;
  }
  return layout;
}

/** The ConfigMap of a team's records, by where the pod mounts it. */
export function published(layout: DnsLayout, team: string, records) {
  const chart = Testing.chart();
  const { configMap } = new DnsRecords(chart, 'dns', { grant: layout.team(team), records });
  return { [teamFolder(team)]: configMap.toJson().data };
}

function teamRecords(layout: DnsLayout, { name: team, zones }, pick) {
  let records = [];
  for (let count = 0; count < 8; count++) {
    const labels = pick(fc.array(one(...LABELS), { maxLength: 3, size: 'max' }));
    const name = pick(one('', '', '*.')) + [...labels, pick(one(...zones))].join('.');
    const alias = Target.hostname(pick(namesAround(layout, records)));
    const more = [...records, { name, cluster: pick(one(alias, pick(clusterRecord).cluster)) }];
    if (unlessRefused(() => published(layout, team, more))) records = more;
  }
  return records;
}

function questionsFor(layout: DnsLayout, teams, pick, count) {
  const name = namesAround(layout, Object.values(teams).flat());
  const type = fc.oneof(one('A', 'A', 'AAAA'), one('A', 'TXT', 'MX'), one(...QUESTION_TYPES));
  const addresses = ['10.96.7.1', '10.244.9.2', '172.18.0.1', '192.0.2.1', 'fd00::2', '10.1.0.9'];
  const { clusterDomain } = layout.model;
  const expanded = fc
    .tuple(name, one('', 'svc.', 'prod.svc.', 'default.svc.'))
    .map(([asked, domain]) => `${asked}.${domain}${clusterDomain}`);
  const question = fc.oneof(
    { arbitrary: fc.tuple(name, type), weight: 20 },
    fc.tuple(one(...addresses.map(reverseName)), one('PTR', 'PTR', 'A')),
    fc.tuple(expanded, type),
  );
  return pick(some(question, count));
}

/** A layout that the rules accept, its teams' records, and questions. The seed decides them all. */
export function caseOf(platform: Platform, seed: number, questions: number) {
  let draws = 0;
  const pick = (arbitrary) =>
    fc.sample(arbitrary, { seed: (seed * 1009 + draws++) | 0, numRuns: 1, unbiased: true })[0];
  const generated = pick(acceptedProps({ platform, withRoute53: false }));
  const { rawCorefile, ...props } = withLiveServers(generated, pick);
  const chained = withChains(new DnsLayout(props), pick);
  // Last, because raw text makes every check of the layout slower.
  const layout = (rawCorefile && unlessRefused(() => chained.with({ rawCorefile }))) ?? chained;
  const teams = Object.fromEntries(
    layout.model.teams.map((team) => [team.name, teamRecords(layout, team, pick)]),
  );
  const files = Object.assign(
    {},
    ...Object.entries(teams).map(([team, records]) => published(layout, team, records)),
  );
  return { layout, teams, files, questions: questionsFor(layout, teams, pick, questions) };
}
