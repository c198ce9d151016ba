import type { DnsLayout, Resolution } from 'cluster-dns';
import { formOf } from '../../../lib/plan/record-forms';
import { platforms, runs } from '../../support/layouts';
import { ask, coreDnsVersion, type Reply, startApiServer } from '../harness';
import { createServices, outcomeOf } from '../questions';
import { caseOf } from './cases';
import { Deployment } from './deployment';
import { knownTo, services, startOutsideServers } from './world';

// resolve never sees the compiled output, and CoreDNS never sees the model. FC_SEED picks other
// layouts, and ONLY_CASE=17 runs one again.

const { seed, numRuns: LAYOUTS } = runs(203);
const QUESTIONS = 120;
const LANES = 3;
/** The suffix that our names get in another server's chain of CNAMEs. */
const HIDDEN_FROM_DNSMASQ = /\._outside\.cluster-dns\.invalid$/;

/** What resolve says once it has the answers of the server that it says is asked. */
function predict(layout: DnsLayout, teams, name: string, type) {
  const options = { type, services, teams };
  const first = layout.resolve(`${name}.`, options);
  const servers = first.outside?.servers;
  if (servers === undefined) return { result: first };
  const outside = knownTo(servers[0], first.finalName);
  const result = layout.resolve(`${name}.`, { ...options, outside });
  // No target is of these types. The outside servers have one for each name with an address.
  const hasAddress = outside[result.finalName]?.[0]?.kind === 'addresses';
  return { result, isOpaque: hasAddress && (type === 'HTTPS' || type === 'SVCB') };
}

function valuesOf(reply: Reply) {
  const { type } = reply.question;
  const own = reply.answers.filter((record) => record.type === type);
  if (reply.rcode !== 'NOERROR') return reply.rcode;
  if (type === 'HTTPS' || type === 'SVCB') return own.map(() => 'opaque');
  if (type === 'TXT') return outcomeOf(reply);
  if (type !== 'CAA') return outcomeOf(reply).map((value) => value.toLowerCase());
  return own.map(({ data }) => `${data.flags} ${data.tag} ${data.value}`).sort();
}

/** Both sides in one form. */
function compare(layout: DnsLayout, result: Resolution, isOpaque: boolean, reply: Reply) {
  const values = valuesOf(reply);
  // How a loop fails depends on where it is cut.
  if (result.outcome === 'loop') return [[], Array.isArray(values) ? values : []];
  if (result.outcome === 'no-such-name') return ['NXDOMAIN', values];
  if (result.outcome === 'no-data' && !isOpaque) return [[], values];
  const aliases =
    result.type === 'CNAME' ? [] : reply.answers.filter(({ type }) => type === 'CNAME');
  // An ExternalName Service's own CNAME comes before the first record.
  const isOwnTtl = result.steps.find(({ kind }) => /record|alias/.test(kind))?.kind === 'record';
  const isTtlKept = !isOwnTtl || (reply.answers[0]?.ttl ?? 0) <= (result.ttl ?? Infinity);
  // A flattened alias leaves no CNAME, and may rename those after it. So only their number is known.
  const flattened = result.steps.filter(({ kind, name }, index) => {
    const { record } = layout.names.route(name);
    const isOfRecord = kind === 'alias' && result.steps[index - 1]?.kind === 'record';
    return isOfRecord && record && formOf(layout.model, record) === 'rewrite';
  }).length;
  const chain = aliases.map(({ data }) => data.toLowerCase().replace(HIDDEN_FROM_DNSMASQ, ''));
  const [expected, got] =
    flattened > 0 ? [result.aliases.length - flattened, chain.length] : [result.aliases, chain];
  return [
    { values: isOpaque ? ['opaque'] : result.values, aliases: expected, isTtlKept: true },
    { values, aliases: got, isTtlKept },
  ];
}

const clusterIpOf = (lane: number) => `10.96.${lane}.10`;

test('resolve agrees with CoreDNS on generated layouts of every platform', async () => {
  // All are made first: the outside servers live in this process, and must not be kept waiting.
  const cases = [...Array(LAYOUTS).keys()]
    .filter((number) => Number(process.env.ONLY_CASE ?? number) === number)
    .map((number) => {
      const lane = number % LANES;
      const all = platforms({ clusterIp: clusterIpOf(lane), coreDnsVersion: coreDnsVersion() });
      return { number, lane, ...caseOf(all[number % all.length], seed + number, QUESTIONS) };
    });
  const [apiServer] = await Promise.all([startApiServer(), startOutsideServers()]);
  await createServices(apiServer, services);

  const disagreements = [];
  const tally: Record<string, number> = {};
  const count = (...keys) => keys.forEach((key) => (tally[key] = (tally[key] ?? 0) + 1));

  async function runCase(deployment: Deployment, { number, layout, teams, files, questions }) {
    const { kind } = layout.model.platform;
    const { address, port } = await deployment.run(layout, files);
    count('layouts', kind);

    for (const [index, [name, type]] of questions.entries()) {
      const { result, isOpaque } = predict(layout, teams, name, type);
      // Raw text, a Service's ports, and what CoreDNS makes up: resolve says that it cannot know.
      if (result.outcome === 'outside' || result.outcome === 'service') continue;
      const spelt = index % 7 === 0 ? name.toUpperCase() : name;
      const send = () => ask(address, spelt, type, { port, tcp: index % 5 === 0 });
      const steps = result.steps.map(({ text }) => text).join(' ');
      const title = `case ${number} (${kind}) ${spelt} ${type}`;
      const reply = await send()
        .catch(send)
        .catch(({ message }) => void disagreements.push(`${title}: ${message}. ${steps}`));
      if (reply === undefined) continue;

      const [expected, got] = compare(layout, result, isOpaque, reply).map((side) =>
        JSON.stringify(side),
      );
      const kinds = new Set(result.steps.map((step) => step.kind));
      const length = `${Math.min(result.aliases.length, 3)} aliases`;
      count('questions', result.outcome, type, length, ...kinds);
      if (expected !== got) {
        disagreements.push(`${title}: resolve ${expected}, CoreDNS ${got}. ${steps}`);
      }
    }
  }

  await Promise.all(
    Array.from({ length: LANES }, async (_, lane) => {
      const deployment = new Deployment(clusterIpOf(lane), apiServer);
      for (const one of cases) if (one.lane === lane) await runCase(deployment, one);
    }),
  );

  process.stderr.write(`Seed ${seed}, CoreDNS ${coreDnsVersion()}: ${JSON.stringify(tally)}\n`);
  expect(disagreements.slice(0, 100)).toEqual([]);
  if (process.env.ONLY_CASE !== undefined) return;
  // A generator that stopped reaching some part would otherwise pass unnoticed.
  expect(tally.layouts).toBe(LAYOUTS);
  expect(tally.questions).toBeGreaterThanOrEqual(LAYOUTS * 100);
  for (const part of ['record', 'team', 'forward', 'kubernetes', 'addresses', '2 aliases']) {
    expect([part, tally[part] > LAYOUTS]).toEqual([part, true]);
  }
}, 1_800_000);
