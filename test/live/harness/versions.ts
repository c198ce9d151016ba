import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { isAtLeast } from '../../../lib/base/version';
import { type Behaviour, SINCE, versionHas } from '../../../lib/corefile/versions';
import { condaPath, goProgram, toolNeeds } from './tools';

/** What k3s, RKE2 and Talos ship. */
export const DEFAULT_VERSION = '1.14.7';

/** Every release that test/live/tools installs, oldest first. */
export const COREDNS_VERSIONS: readonly string[] = Object.keys({
  ...toolNeeds.conda,
  ...toolNeeds.go,
})
  .flatMap((name) => /^coredns-(.+)/.exec(name)?.[1] ?? [])
  .sort((a, b) => (isAtLeast(a, b) ? 1 : -1));

function installed(version: string): string {
  if (!COREDNS_VERSIONS.includes(version)) {
    throw new Error(
      `CoreDNS ${version} is not among ${COREDNS_VERSIONS.join(', ')}. ` +
        'Add it to test/live/tools/coredns.json, or name a build of it in COREDNS_BINARY.',
    );
  }
  const name = `coredns-${version}`;
  return name in toolNeeds.go ? goProgram(name) : condaPath(name, 'bin/coredns');
}

/** A release's program. By default the one under test, which the environment can choose. */
export function coreDnsBinary(version?: string): string {
  if (version !== undefined && version !== coreDnsVersion()) return installed(version);
  const { COREDNS_BINARY, COREDNS_VERSION, INIT_CWD = '.' } = process.env;
  if (!COREDNS_BINARY) return installed(COREDNS_VERSION || DEFAULT_VERSION);
  const path = resolve(INIT_CWD, COREDNS_BINARY);
  if (!existsSync(path)) throw new Error(`COREDNS_BINARY names ${path}, which does not exist.`);
  return path;
}

let underTest: string | undefined;

/** The version under test. Synchronous, so that test tables can depend on it. */
export function coreDnsVersion(): string {
  underTest ??= /CoreDNS-(\d+\.\d+\.\d+)/.exec(
    String(execFileSync(coreDnsBinary(), ['-version'])),
  )?.[1];
  if (!underTest) throw new Error(`${coreDnsBinary()} is not CoreDNS. Check COREDNS_BINARY.`);
  return underTest;
}

/** The version for cases that need a behaviour. Says so where that is not the one under test. */
export function coreDnsWith(behaviour: Behaviour, cases: string): string {
  if (versionHas(coreDnsVersion(), behaviour)) return coreDnsVersion();
  process.stderr.write(
    `Not run on CoreDNS ${coreDnsVersion()}: ${cases}, for which it lacks ${behaviour} ` +
      `(${SINCE[behaviour]}). ${DEFAULT_VERSION} runs in its place.\n`,
  );
  return DEFAULT_VERSION;
}

/** The newest release from before a behaviour, for cases that show what happens without it. */
export function coreDnsWithout(behaviour: Behaviour): string {
  const version = COREDNS_VERSIONS.filter((each) => !versionHas(each, behaviour)).at(-1);
  if (!version) throw new Error(`Every CoreDNS in test/live/tools has ${behaviour}.`);
  return version;
}
