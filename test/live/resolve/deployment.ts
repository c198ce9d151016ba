import type { DnsLayout } from 'cluster-dns';
import { COREFILE_PATH } from '../../../lib/corefile/tree';
import { teamServerAddress } from '../../../lib/plan/platform-addresses';
import { profileOf } from '../../../lib/platforms';
import { coreDnsFiles, teamServerFiles } from '../../support/files';
import { type ApiServer, type CoreDns, type Files, startCoreDns } from '../harness';

const IDLE = '. {\n  whoami\n}\n';

/** The cluster's CoreDNS and its team server, on hosts that last from one layout to the next. */
export class Deployment {
  main: CoreDns;
  teamServer?: CoreDns;
  private readonly written = new Map<CoreDns, string[]>();

  constructor(
    readonly clusterIp: string,
    private readonly apiServer: ApiServer,
    private readonly version?: string,
  ) {}

  /** Runs the layout's compiled output. `change` edits the cluster's files first. */
  async run({ model }: DnsLayout, teamFiles = {}, change = (text: string) => text) {
    const { port } = profileOf(model.platform);
    const files = Object.fromEntries(
      Object.entries(coreDnsFiles(model)).map(([path, text]) => [path, change(text)]),
    );
    // Stands in for the Service, whose port is 53 whatever the pod's.
    if (port !== 53) files[COREFILE_PATH] += `.:53 {\n  forward . 127.0.0.1:${port}\n}\n`;

    const { clusterIp: address, apiServer, version } = this;
    this.main ??= await startCoreDns({ address, apiServer, version, corefile: IDLE });
    const own = teamServerFiles(model);
    if (own) {
      this.teamServer ??= await startCoreDns({
        address: teamServerAddress(model),
        version,
        corefile: IDLE,
      });
    }
    await Promise.all([
      this.restart(this.main, { ...files, ...(!own && teamFiles) }),
      own && this.restart(this.teamServer, { ...own, ...teamFiles }),
    ]);
    return { address, port };
  }

  private async restart(server: CoreDns, files: Files) {
    for (const path of this.written.get(server) ?? []) await server.removeFile(path);
    for (const [path, content] of Object.entries(files)) await server.writeFile(path, content);
    this.written.set(server, Object.keys(files));
    await server.restart();
  }
}
