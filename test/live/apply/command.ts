import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { App, Chart } from 'cdk8s';
import { ClusterDns, DnsRecords } from 'cluster-dns/cdk8s';
import { run as runProgram } from '../../../lib/cli/program';
import { run, scratchFolder } from '../harness';

let home: string | undefined;

/** Synthesizes an app to disk. Each `project` has a folder of its own, as a checkout would. */
export function synth(props, { project = undefined, id = 'dns', chart = {} } = {}) {
  const name =
    project ?? props.publisher ?? props.grant?.team ?? props.layout?.toJSON().name ?? 'repo';
  // The command must take any path.
  const outdir = join((home ??= scratchFolder('projects')), name, "it's a $folder");
  rmSync(outdir, { recursive: true, force: true });
  mkdirSync(outdir, { recursive: true });
  const app = new App({ outdir });
  const scope = new Chart(app, id, chart);
  const dns = props.layout
    ? new ClusterDns(scope, 'dns', props)
    : new DnsRecords(scope, 'dns', props);
  app.synth();
  return dns;
}

/** The arguments that a shell gives `cluster-dns` for a line from `applyCommand`. */
export async function argumentsOf(command: string) {
  const { stdout } = await run(['sh', '-c', `npx() { shift 2; printf '%s\\n' "$@"; }; ${command}`]);
  return stdout.trimEnd().split('\n');
}

/** Starts such a line in this process, which spares each call a build. */
export function startApply(command: string, env) {
  let output = '';
  const print = (text) => (output += text);
  const io = {
    cwd: process.cwd(),
    stdin: [],
    stdout: print,
    stderr: print,
    isTerminal: false,
    env,
  };
  const ended = argumentsOf(command).then(async (args) => ({
    code: await runProgram(args, io),
    output,
  }));
  return { output: () => output, ended };
}

/** Rejects on failure, unless `check` is false. */
export async function apply(dns, env, { flags = '', check = true } = {}) {
  const result = await startApply(`${dns.applyCommand()} ${flags}`, env).ended;
  if (process.env.APPLY_LOG) process.stdout.write(`$ apply ${flags}\n${result.output}\n`);
  if (check && result.code !== 0) throw new Error(result.output);
  return result;
}

/** Synthesizes a repo's own app, and runs the command that its construct gives. */
export function deploy(api, props, { env = api.env, flags = '', check = true, ...where } = {}) {
  return apply(synth(props, where), env, { flags, check });
}
