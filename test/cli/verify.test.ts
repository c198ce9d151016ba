import { DnsLayout, Platform, Target } from 'cluster-dns';
import { folderWith, runCli } from './run-cli';

const layout = new DnsLayout({
  platform: Platform.k3s({ coreDnsVersion: '1.14.7' }),
  records: [{ name: 'a.example', cluster: Target.addresses('192.0.2.1') }],
});
const cwd = folderWith({ 'layout.json': JSON.stringify(layout) });
const verify = (...words) => runCli(['verify', 'layout.json', ...words], { cwd });

test.each([
  [[], /required option '--server/],
  [['--server', 'dns.example'], /Give an IP address/],
  [['--server', 'tls://192.0.2.1'], /Give an IP address/],
  [['--server', '192.0.2.1:0'], /Give an IP address/],
])('%j is a wrong call', async (words, message) => {
  expect(await verify(...words)).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
});
