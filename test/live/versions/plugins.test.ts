import { isAtLeast } from '../../../lib/base/version';
import { PLUGIN_SINCE } from '../../../lib/corefile/plugins/catalog';
import { grammarOf } from '../../../lib/corefile/plugins/read';
import { NEWEST_VERSION } from '../../../lib/corefile/versions';
import { COREDNS_VERSIONS, coreDnsBinary, run } from '../harness';
import { startVerdicts } from '../verdicts';
import { PLUGIN_LINES, ZONE_FILES } from './plugin-lines';

// `check`'s table of plugins and options, against what each server accepts.

let verdicts;
beforeAll(async () => {
  verdicts = await startVerdicts();
});

test('the newest version that check knows is among the servers', () => {
  expect(COREDNS_VERSIONS.at(-1)).toBe(NEWEST_VERSION);
});

test('every plugin and option in the table is tried', () => {
  const untried = [...PLUGIN_SINCE.keys()].flatMap((plugin) => {
    const grammar = grammarOf(plugin, NEWEST_VERSION);
    const lines = PLUGIN_LINES.filter((line) => new RegExp(`(^|; )${plugin}\\b`).test(line));
    const options = Object.keys({ ...grammar?.options, ...grammar?.removed });
    if (grammar && lines.length === 0) return [plugin];
    return options
      .filter((option) => !lines.some((line) => new RegExp(`; ${option}\\b`).test(line)))
      .map((option) => `${plugin} ${option}`);
  });
  expect(untried).toEqual([]);
});

describe.each(COREDNS_VERSIONS)('CoreDNS %s', (version) => {
  test('has the plugins that check expects, and no others', async () => {
    const { stdout } = await run([coreDnsBinary(version), '-plugins']);
    // Older versions list them beneath a heading, and with their server type.
    const names = stdout.split('Other plugins:').at(-1).replaceAll('dns.', '').trim().split(/\s+/);
    const expected = [...PLUGIN_SINCE].filter(([, since]) => isAtLeast(version, since));
    expect(names.sort()).toEqual(expected.map(([name]) => name).sort());
  });

  test('starts on the lines that check accepts, and on no others', async () => {
    const queue = PLUGIN_LINES.map((line) => `. {; ${line}; }`);
    const disagreements = [];
    const outcomes = new Set();
    const work = async () => {
      for (let text = queue.pop(); text; text = queue.pop()) {
        const files = { Corefile: `${text.replaceAll('; ', '\n')}\n`, ...ZONE_FILES };
        const { starts, agrees, report } = await verdicts(files, version);
        outcomes.add(starts);
        if (!agrees) disagreements.push(`${text}\n${report}`);
      }
    };
    await Promise.all([work(), work(), work()]);
    expect(disagreements.join('\n----\n')).toBe('');
    expect(outcomes).toEqual(new Set([true, false]));
  });
});
