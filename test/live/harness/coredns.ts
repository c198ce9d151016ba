import type { ApiServer } from './api-server';
import { startHost, type Host, type HostOptions } from './host';
import type { Daemon } from './process';
import { orStop } from './running';
import { coreDnsBinary } from './versions';

const corefilePath = '/etc/coredns/Corefile';

export interface CoreDnsOptions extends HostOptions {
  /** The text of /etc/coredns/Corefile. @default - the one in `files` */
  readonly corefile?: string;
  readonly env?: Readonly<Record<string, string>>;
  /** Gives the `kubernetes` plugin a pod's credentials for this API server. */
  readonly apiServer?: Pick<ApiServer, 'podEnv' | 'podFiles'>;
  /** One of `COREDNS_VERSIONS`. @default - coreDnsVersion() */
  readonly version?: string;
}

/** CoreDNS on a host of its own. */
export interface CoreDns extends Host {
  /** Changes with each restart. */
  readonly pid: number;
  /** The output since the last start. */
  logs(): string;
  /** Whether the process is still alive. */
  running(): boolean;
  /** SIGUSR1 reloads the Corefile; SIGSTOP makes it hang; SIGKILL leaves the host without it. */
  signal(signal: NodeJS.Signals): void;
  /** Kills the process and starts another on the current files. Rejects as a start does. */
  restart(): Promise<void>;
}

/** Starts CoreDNS on an unchanged Corefile. If it refuses to start, rejects with its output. */
export async function startCoreDns(options: CoreDnsOptions): Promise<CoreDns> {
  const { corefile, apiServer, version } = options;
  const host = await startHost({
    ...options,
    files: {
      ...apiServer?.podFiles,
      ...options.files,
      ...(corefile === undefined ? {} : { [corefilePath]: corefile }),
    },
  });
  let daemon: Daemon;
  const launch = async (attemptsLeft = 3): Promise<void> => {
    await daemon?.stop();
    const env = { ...apiServer?.podEnv, ...options.env };
    daemon = host.spawn([coreDnsBinary(version), '-conf', corefilePath], { env });
    // The banner follows the binding of every listener.
    await daemon.waitForLog(/^CoreDNS-\d/m);
    // On a busy machine it gives up waiting for the API after 5 s, and serves SERVFAIL.
    const unsynced = apiServer && daemon.logs().includes('unsynced Kubernetes API');
    if (unsynced && attemptsLeft > 1) await launch(attemptsLeft - 1);
  };
  await orStop(host.stop, launch);
  return {
    ...host,
    get pid() {
      return daemon.pid;
    },
    logs: () => daemon.logs(),
    running: () => daemon.running(),
    signal: (signal) => daemon.signal(signal),
    restart: () => launch(),
  };
}
