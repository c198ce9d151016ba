import { App, Chart } from 'cdk8s';
import { ClusterDns } from 'cluster-dns/cdk8s';
import { layout } from './layout';

const app = new App();
new ClusterDns(new Chart(app, 'dns'), 'dns', { layout });
app.synth();
