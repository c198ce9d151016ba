import type { LayoutRule, RuleInfo } from '../rule';
import { dnsmasqChangesAnswers } from './dnsmasq-changes-answers';
import { dnsmasqNegativeTtl } from './dnsmasq-negative-ttl';
import { dnsmasqOption } from './dnsmasq-option';
import { existingCacheAddress } from './existing-cache-address';
import { invalidStubDomain } from './invalid-stub-domain';
import { localCoreDnsPort } from './local-coredns-port';
import { nodeCacheAddress, nodeCacheAssumedAddress } from './node-cache-address';
import { nodeCacheLoop } from './node-cache-loop';
import { nodeCacheNoStandIn } from './node-cache-no-stand-in';
import { nodeCacheUnsupported } from './node-cache-unsupported';

export const cacheRules: readonly LayoutRule[] = [
  nodeCacheUnsupported,
  nodeCacheAddress,
  nodeCacheAssumedAddress,
  nodeCacheLoop,
  existingCacheAddress,
  invalidStubDomain,
  nodeCacheNoStandIn,
  localCoreDnsPort,
  dnsmasqOption,
  dnsmasqChangesAnswers,
  dnsmasqNegativeTtl,
];

export const replacesStubDomains: RuleInfo = {
  id: 'replaces-stub-domains',
  severity: 'warning',
  stage: 'ClusterDns',
  summary: "The layout's stub domains take the place of those in the ConfigMap `kube-dns`.",
};

export const chartNodeCache: RuleInfo = {
  id: 'chart-node-cache',
  severity: 'warning',
  stage: 'ClusterDns',
  summary: "The node cache of RKE2's chart may send the layout's names straight upstream.",
};

/** What `ClusterDns` refuses about `nodeCache`. */
export const nodeCacheProps: RuleInfo = {
  id: 'node-cache-props',
  severity: 'error',
  summary: "The `nodeCache` props ask for what the layout's cache or its platform does not have.",
};
