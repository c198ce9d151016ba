import { writeFileSync } from 'node:fs';
import { App, Chart } from 'cdk8s';
import { ClusterDns } from 'cluster-dns/cdk8s';
import { layout } from './layout';

const app = new App();
new ClusterDns(new Chart(app, 'dns'), 'dns', { layout });
app.synth();

// Each team commits its grant to its own repo.
for (const { name } of layout.toJSON().teams ?? []) {
  writeFileSync(`${app.outdir}/${name}.grant`, JSON.stringify(layout.team(name), undefined, 2));
}
