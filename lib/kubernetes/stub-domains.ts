import { isIpv6 } from '../dns/address';
import type { LayoutModel } from '../model/layout-props';
import { existingCacheCentralIp } from '../plan/cache-path';
import type { StubDomains } from '../plan/stub-domains';
import { ownsCoreDns, profileOf } from '../platforms';
import { KUBE_DNS_CONFIG } from '../platforms/kube-dns';
import { SELECTOR } from './coredns/names';
import { DNS_PORTS } from './coredns/services';
import type { Manifest } from './manifest';
import { CENTRAL_SERVICE } from './node-cache/wiring';
import { KEEP_OTHER_KEYS } from './shared-config-map';

/** Without upstreams that key is left out, so that one which the cluster has already stays. */
export function kubeDnsConfigMap({ stubDomains, upstreamNameservers }: StubDomains): Manifest {
  const annotations = {
    ...KEEP_OTHER_KEYS,
    'argocd.argoproj.io/sync-options': 'ServerSideApply=true',
  };
  return {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { ...KUBE_DNS_CONFIG, annotations },
    data: {
      stubDomains: JSON.stringify(stubDomains),
      ...(upstreamNameservers.length > 0 && {
        upstreamNameservers: JSON.stringify(upstreamNameservers),
      }),
    },
  };
}

/**
 * Where an existing cache reaches the central CoreDNS. Its own `kube-dns-upstream` would do, but
 * has an address that no synth can know.
 */
export function centralService(model: LayoutModel): Manifest[] {
  const { platform } = model;
  const clusterIP = existingCacheCentralIp(model);
  if (clusterIP === undefined) return [];
  const namespace = ownsCoreDns(platform) ? platform.namespace : KUBE_DNS_CONFIG.namespace;
  const ports = DNS_PORTS.map((port) => ({ ...port, targetPort: profileOf(platform).port }));
  const ipFamilies = [isIpv6(clusterIP) ? 'IPv6' : 'IPv4'];
  return [
    {
      apiVersion: 'v1',
      kind: 'Service',
      metadata: { name: CENTRAL_SERVICE, namespace },
      spec: { clusterIP, ipFamilies, selector: SELECTOR, ports },
    },
  ];
}
