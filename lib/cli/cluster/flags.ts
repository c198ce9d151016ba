import { type Command, InvalidArgumentError } from 'commander';
import { quote } from '../../base/quote';
import { Refusal } from '../../base/refusal';
import { readServerAddress, type ServerAddress } from '../../dns/server-address';
import { UsageError } from '../context';

export interface ClusterFlags {
  readonly cluster?: boolean;
  readonly context?: string;
  readonly dnsNamespace?: readonly string[];
  readonly server?: string;
}

/** The options that say which cluster to read. `does` is the help for `--cluster`. */
export function withClusterFlags(command: Command, does: string): Command {
  return command
    .option('--cluster', `${does}, through kubectl`)
    .option(
      '--context <name>',
      "with --cluster: kubectl's context (default: its current one)",
      named,
    )
    .option(
      '--dns-namespace <name>',
      "with --cluster: where DNS runs; may be repeated (default: kube-system, and the layout's)",
      addNamespace,
    )
    .hook('preAction', () => {
      const { cluster, context, dnsNamespace, server } = command.opts<ClusterFlags>();
      if (cluster && server !== undefined) {
        throw new UsageError('Give --cluster or --server, not both.');
      }
      if (!cluster && (context ?? dnsNamespace) !== undefined) {
        throw new UsageError(`--${context ? 'context' : 'dns-namespace'} needs --cluster.`);
      }
    });
}

/** kubectl takes an empty one, such as an unset variable gives, for its current context. */
export function named(text: string): string {
  if (text.trim() !== '') return text;
  throw new InvalidArgumentError('Give a name from "kubectl config get-contexts".');
}

function addNamespace(text: string, earlier: readonly string[] = []): string[] {
  if (/^[a-z\d]([a-z\d-]*[a-z\d])?$/.test(text)) return [...earlier, text];
  throw new InvalidArgumentError('Give a namespace, such as kube-system.');
}

export function readServer(text: string): ServerAddress {
  const server = readServerAddress(text);
  if (!(server instanceof Refusal) && !server.tls) return server;
  // Looking up a host name would mean asking a second server.
  throw new UsageError(
    `--server cannot be ${quote(text)}. Give an IP address with an optional port, such as 10.96.0.10 or [fd00::a]:1053.`,
  );
}
