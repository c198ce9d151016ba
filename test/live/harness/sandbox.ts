import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, readlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Duplex } from 'node:stream';
import { installTools } from './install';
import { toolPath } from './tools';
import { coreDnsBinary } from './versions';

/** In memory and private to one run. Must match sandbox.sh. */
export const stateFolder = '/run/cluster-dns-live';

/** Whether this process is inside the namespaces that `runInSandbox` makes. */
export function inSandbox(): boolean {
  const mark = join(stateFolder, 'network');
  return (
    existsSync(mark) && readFileSync(mark, 'utf8').trim() === readlinkSync('/proc/self/ns/net')
  );
}

export function requireSandbox(): void {
  if (inSandbox()) return;
  throw new Error(
    'Live tests run only in their own network namespace. Use: npm run test:live -- <test file>',
  );
}

/** A new folder in memory that vanishes with the run. Hosts and nodes do not see it. */
export function scratchFolder(prefix = 'scratch'): string {
  requireSandbox();
  return mkdtempSync(join(stateFolder, `${prefix}-`));
}

function sandboxEnvironment(): NodeJS.ProcessEnv {
  const machineOnly = /_proxy$|^(AWS|TF|KUBERNETES)_|^KUBECONFIG$/i;
  const env = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !machineOnly.test(name)),
  );
  return {
    ...env,
    // Absolute, because tests change their folder.
    COREDNS_BINARY: coreDnsBinary(),
    PATH: `${stateFolder}/bin:${toolPath()}`,
    CHECKPOINT_DISABLE: '1',
    DISABLE_VERSION_CHECK: 'true',
    CDK8S_CHECK_UPGRADE: 'false',
    AWS_EC2_METADATA_DISABLED: 'true',
  };
}

/**
 * Installs the tools, then runs a command in namespaces that reach nothing outside, and returns
 * its exit status. Whatever the command started ends with it. `onOutput` takes what it prints.
 */
export async function runInSandbox(
  command: readonly string[],
  onOutput?: (text: string) => void,
): Promise<number> {
  if (process.platform !== 'linux' || process.getuid?.() !== 0) {
    throw new Error(
      'The live tests need Linux and root, to install packages and to map user ids for pods. ' +
        'Use: sudo env "PATH=$PATH" npm run test:live',
    );
  }
  await installTools();

  // Only a process outside a user namespace can give it a range of ids, hence the handshake.
  const handshake = 'echo >&3 && read -r _ <&3 && exec "$@" 3>&-';
  const output = onOutput ? 'pipe' : 'inherit';
  const child = spawn(
    'unshare',
    [
      ...['--user', 'sh', '-c', handshake, 'sh'],
      ...['setpriv', '--pdeathsig', 'KILL'],
      ...['unshare', '--mount', '--net', '--uts', '--ipc', '--pid', '--kill-child', '--mount-proc'],
      ...['bash', join(__dirname, 'sandbox.sh'), ...command],
    ],
    { stdio: ['inherit', output, output, 'pipe'], env: sandboxEnvironment() },
  );
  for (const stream of [child.stdout, child.stderr]) {
    stream?.setEncoding('utf8').on('data', (text: string) => onOutput?.(text));
  }
  const ended = once(child, 'close');
  const channel = child.stdio[3] as Duplex;
  await Promise.race([once(channel, 'readable'), ended]);
  if (channel.read() === null) {
    throw new Error('Cannot create a user namespace. In a container, run it as privileged.');
  }
  for (const map of ['uid_map', 'gid_map'])
    writeFileSync(`/proc/${child.pid}/${map}`, '0 0 100000');
  channel.end('\n');
  channel.resume();
  // No signal handler is needed: the sandbox is killed when this process ends.
  const [code] = await ended;
  return code ?? 1;
}
