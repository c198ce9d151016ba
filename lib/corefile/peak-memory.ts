import { argumentsOf, type Directive } from './tree';
import { versionHas } from './versions';

/** A server block, as far as its memory goes. */
export interface BlockLoad {
  readonly zones: readonly unknown[];
  readonly body: readonly Directive[];
}

/**
 * Anonymous resident MiB at the peak of repeated reloads, with no GOMEMLIMIT. Fitted to 1.13.1, and
 * a live test holds it to account.
 */
const MIB = {
  process: 16,
  /** Services, cached answers, and the part of the program itself that is in use. */
  reserve: 30,
  zone: 0.009,
  pattern: 0.02,
  /** For each zone of the block. */
  prometheus: 0.14,
  otherPlugin: 0.003,
};
const PLUGIN_MIB: ReadonlyMap<string, number> = new Map(
  Object.entries({
    cache: 0.23,
    hosts: 0.05,
    forward: 0.03,
    view: 0.026,
    file: 0.025,
    template: 0.025,
  }),
);

/** The memory limit, in MiB, that a CoreDNS needs for these blocks where the pod is not ours. */
export function peakMemory(blocks: readonly BlockLoad[], version: string): number {
  return blocks.reduce((total, { zones: { length: zones }, body }) => {
    const copies = versionHas(version, 'pluginsSharedByZones') ? 1 : zones;
    const plugins = body.reduce((sum, plugin) => sum + memoryOf(plugin), 0);
    const metrics = body.some(({ name }) => name === 'prometheus') ? MIB.prometheus : 0;
    return total + zones * (MIB.zone + metrics) + copies * plugins;
  }, MIB.process + MIB.reserve);
}

function memoryOf(plugin: Directive): number {
  const { name, args } = plugin;
  const isPattern = (word: string, index: number): boolean =>
    word === 'regex' || (args[index - 1] === 'answer' && word !== 'auto');
  const patterns = name === 'rewrite' ? args.filter(isPattern) : argumentsOf(plugin, 'match');
  return (PLUGIN_MIB.get(name) ?? MIB.otherPlugin) + patterns.length * MIB.pattern;
}

/** What a finding says of a peak above its limit. */
export function describePeak(peak: number, limit: number, whose: string): string {
  return `CoreDNS would need about ${Math.ceil(peak / 10) * 10} MiB at a reload, and ${whose} is ${Math.round(limit)} MiB.`;
}
