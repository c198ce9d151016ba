import { DnsLayout, NodeCache, Platform, Target } from 'cluster-dns';
import { attempt } from '../support/findings';
import { SYNTAX } from '../support/layouts';
import { pathsOf, replaced, valueAt } from '../support/paths';
import { objectsOf, terraformOf } from '../support/synth';

// Shell scripts and CEL are safe if no syntax can reach them. What does reach the Corefile, zone
// files and Terraform is read back by the real programs in test/live/text-stays-text.test.ts.

beforeAll(() => jest.spyOn(console, 'warn').mockImplementation(() => {}));

const MARK = 'zq7';
const data = [
  Target.text('v=1'),
  Target.caa({ tag: 'issue', value: 'ca.example' }),
  Target.mx({ host: 'mx.example.net' }),
  Target.srv({ host: 'lb.example.net', port: 1 }),
];
const everyProp = (platform) =>
  new DnsLayout({
    name: 'prod',
    platform,
    upstreams: { to: ['tls://10.0.0.2'], tlsServerName: 'dns.example.net', policy: 'sequential' },
    forwards: [{ zone: 'corp.example', to: ['10.1.0.53'], remoteZone: 'cluster.local' }],
    zones: { public: ['example.com'], private: ['example.com'] },
    records: [
      { name: 'example.com', cluster: data, public: data, private: data },
      { name: 'a.test', cluster: Target.service({ name: 'web', namespace: 'prod' }) },
      { name: 'b.test', cluster: Target.hostname('lb.example.net') },
      { name: '*.c.test', cluster: Target.suffix('example.net') },
      { name: 'd.example.com', public: Target.endpoint('ingress') },
    ],
    teams: [{ name: 'pay', zones: ['pay.test'] }],
    nodes: {
      hostsFile: [{ name: 'registry', namespace: 'images' }, 'a.test'],
      cache: NodeCache.dnsmasq(),
    },
    pods: { ndots: 2, searches: ['corp.example'], admissionPolicy: true },
    kubernetes: { reverseZones: ['10.96.0.0/16'] },
  }).toJSON();

const isFreeText = (path) => ['text', 'value'].includes(path.at(-1));

describe.each([Platform.selfManaged, Platform.rke2].map((make) => [make.name, make]))(
  'on %s',
  (_, make) => {
    const { formatVersion, ...props } = everyProp(
      make({ clusterIp: '10.96.0.10', coreDnsVersion: '1.14.7' }),
    );
    const strings = pathsOf(props).filter((path) => typeof valueAt(props, path) === 'string');

    test('no name, label or other word can hold syntax', () => {
      const syntax = [...'"\'`\\{}$%#;( \n'];
      const accepted = strings
        .filter((path) => !isFreeText(path))
        .flatMap((path) =>
          syntax
            .map((text) => ({
              path: path.join('.'),
              value: `${MARK}${text}${valueAt(props, path)}`,
            }))
            .filter(({ value }) => attempt(replaced(props, path, value)) instanceof DnsLayout),
        );
      expect(strings.length).toBeGreaterThan(50);
      expect(accepted).toEqual([]);
    });

    test('free text reaches DNS data, and no script, policy or resource address', () => {
      const text = MARK + SYNTAX.slice(0, 25).join('');
      // The rule caa-backslash refuses those in the cluster.
      const textAt = (path) =>
        path.includes('cluster') && path.at(-1) === 'value' ? text.replaceAll('\\', '/') : text;
      const marked = strings
        .filter(isFreeText)
        .reduce((all, path) => replaced(all, path, textAt(path)), props);
      const layout = new DnsLayout(marked);
      const holders = (output) =>
        pathsOf(output).filter((path) => {
          const value = valueAt(output, path);
          return `${path.at(-1)} ${typeof value === 'string' ? value : ''}`.includes(MARK);
        });
      const inObjects = holders(objectsOf(layout)).map((path) => path.at(-1));
      expect(new Set(inObjects)).toEqual(
        new Set([make === Platform.rke2 ? 'valuesContent' : 'Corefile']),
      );
      expect(holders(terraformOf(layout)).map((path) => path.at(-2))).toEqual(
        Array(4).fill('records'),
      );
    });
  },
);
