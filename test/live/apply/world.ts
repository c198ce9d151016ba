import { DnsLayout, Platform, Target } from 'cluster-dns';
import { k3sObjects } from '../guides/k3s';
import { coreDnsVersion } from '../harness';

export const version = coreDnsVersion();
export const imageOf = (tag) => `registry.k8s.io/coredns/coredns:v${tag}`;
export const platform = Platform.k3s({ clusterIp: '10.96.0.10', coreDnsVersion: version });
export const host = (name, last) => ({ name, cluster: Target.addresses(`192.0.2.${last}`) });
export const layoutOf = (props) => ({ layout: new DnsLayout({ platform, ...props }) });

const namespace = 'kube-system';
const labels = { 'k8s-app': 'kube-dns' };

/** k3s's CoreDNS, with an account and a Service. */
export const wholeK3s = (image) => [
  { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'coredns', namespace } },
  {
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind: 'ClusterRoleBinding',
    metadata: { name: 'coredns' },
    roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'cluster-admin' },
    subjects: [{ kind: 'ServiceAccount', name: 'coredns', namespace }],
  },
  {
    apiVersion: 'v1',
    kind: 'Service',
    metadata: { name: 'kube-dns', namespace, labels },
    spec: {
      clusterIP: '10.96.0.10',
      selector: labels,
      ports: ['UDP', 'TCP'].map((protocol) => ({
        name: protocol.toLowerCase(),
        port: 53,
        protocol,
      })),
    },
  },
  ...k3sObjects(image),
];

export const configMap = (name, data) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, namespace },
  data,
});

export const serverBlock = (zone, last) =>
  `${zone}:53 {\n  template IN A {\n    answer "{{ .Name }} 5 IN A 192.0.2.${last}"\n  }\n}\n`;

/** Runs an apply that must be refused, and must leave every object as it was. Returns what it printed. */
export async function refusal(api, applying: () => Promise<{ code: number; output: string }>) {
  const versions = async () =>
    (await api.get(['-n', namespace, 'configmaps,services'])).items.map(({ metadata }) => [
      metadata.name,
      metadata.resourceVersion,
    ]);
  const before = await versions();
  const { code, output } = await applying();
  expect({ code, output }).toEqual({
    code: 1,
    output: expect.stringContaining('Nothing was written'),
  });
  expect(await versions()).toEqual(before);
  return output;
}
