import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { assemble } from '../../lib/import/read/assemble';
import { readInputs } from '../../lib/import/read/inputs';
import { platformBase } from '../../lib/import/read/platform';
import { mutate, seeded } from '../corefile/mutate';
import { COREDNS_VERSIONS, coreDnsVersion } from './harness';
import { startVerdicts } from './verdicts';

// For a longer run: CHECK_MUTATIONS=3000 CHECK_SEED=2 npm run test:live -- test/live/check.test.ts
const MUTATIONS = Number(process.env.CHECK_MUTATIONS ?? 400);
const SEED = Number(process.env.CHECK_SEED ?? 1);
const fixtures = join(__dirname, '../fixtures');

let verdicts;
/** Each sample's files by their path below /etc/coredns, and the ones that a user would edit. */
const samples: { name: string; files: Record<string, string>; editable: string[] }[] = [];

beforeAll(async () => {
  verdicts = await startVerdicts();
  const names = ['inputs', 'corefiles'].flatMap((folder) =>
    readdirSync(join(fixtures, folder))
      .filter((name) => /Corefile$|\.yaml$/.test(name))
      .map((name) => `${folder}/${name}`),
  );
  for (const name of names) {
    const inputs = await readInputs([name], { cwd: fixtures, stdin: [] });
    const [{ set }] = assemble(inputs, platformBase({ kind: 'k3s' })).configurations;
    const sources = [
      { ...set.main, path: '/etc/coredns/Corefile' },
      ...(set.files ?? []).filter(({ path }) => path.startsWith('/etc/coredns/')),
    ].map((source) => ({ ...source, path: source.path.replace('/etc/coredns/', '') }));
    const files = Object.fromEntries(sources.map(({ path, text }) => [path, text]));
    const editable = sources.filter(({ fixed }) => !fixed).map(({ path }) => path);
    if (name.includes('tuned')) {
      files['db.zone.example'] = readFileSync(join(fixtures, 'corefiles/db.zone.example'), 'utf8');
      editable.push('Corefile', 'db.zone.example');
    }
    samples.push({ name, files, editable });
  }
});

test.each(COREDNS_VERSIONS)(
  'check and CoreDNS %s agree on which samples start',
  async (version) => {
    const refused = [];
    for (const { name, files } of samples) {
      const { starts, agrees, report } = await verdicts(files, version);
      expect(agrees ? name : `${name}\n${report}`).toBe(name);
      if (!starts) refused.push(name);
    }
    expect(refused).toEqual(
      expect.arrayContaining([
        'inputs/duplicate-zone.Corefile',
        'inputs/removed-plugin.Corefile',
        'inputs/second-hosts.k3s.yaml',
      ]),
    );
    expect(refused.filter((name) => name.startsWith('corefiles/'))).toEqual([]);
  },
);

test(
  'they agree on seeded mutations of the samples',
  async () => {
    const random = seeded(SEED);
    // The long samples have the most that can go wrong.
    const long = samples.filter(({ name }) => name.startsWith('corefiles/'));
    const pool = [...samples, ...long, ...long, ...long];
    const queue = Array.from({ length: MUTATIONS }, () => {
      const { files, editable } = pool[random(pool.length)];
      const file = editable[random(editable.length)];
      const text = mutate(files[file], random);
      const changed = text.split('\n').filter((line) => !files[file].split('\n').includes(line));
      return { files: { ...files, [file]: text }, what: changed.join('\n') || text };
    });
    const disagreements = [];
    const tally = { started: 0, refused: 0, admitted: 0 };
    const work = async () => {
      for (let next = queue.pop(); next; next = queue.pop()) {
        const { starts, agrees, admitted, report } = await verdicts(next.files);
        tally[starts ? 'started' : 'refused']++;
        if (!agrees && admitted) tally.admitted++;
        else if (!agrees) disagreements.push(`${next.what}\n${report}`);
      }
    };
    await Promise.all([work(), work(), work(), work()]);
    if (process.env.CHECK_MUTATIONS) console.log(coreDnsVersion(), tally);
    expect(disagreements.join('\n----\n')).toBe('');
    expect(Math.min(tally.started, tally.refused)).toBeGreaterThan(MUTATIONS / 5);
    expect(tally.admitted).toBeLessThan(MUTATIONS / 50);
  },
  300_000 + MUTATIONS * 1000,
);
