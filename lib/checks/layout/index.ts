import type { LayoutRule, Rule } from '../rule';
import { aliasChainTooLong } from './alias-chain-too-long';
import { aliasConflict } from './alias-conflict';
import { aliasLoop } from './alias-loop';
import { aliasTargetTooLong } from './alias-target-too-long';
import { caaBackslash } from './caa-backslash';
import { deadAlias } from './dead-alias';
import { doubtfulAlias } from './doubtful-alias';
import { duplicateForward } from './duplicate-forward';
import { duplicateRecord } from './duplicate-record';
import { duplicateTeam } from './duplicate-team';
import { emptyAnswerInSearch } from './empty-answer-in-search';
import { endpointInCluster } from './endpoint-in-cluster';
import { forwardingLoop } from './forwarding-loop';
import { hiddenByForward } from './hidden-by-forward';
import { hiddenByTeam } from './hidden-by-team';
import { hostedWildcardOverSearch } from './hosted-wildcard-over-search';
import { insideClusterDomain } from './inside-cluster-domain';
import { longNegativeCache } from './long-negative-cache';
import { loopbackServer } from './loopback-server';
import { managedElsewhere } from './managed-elsewhere';
import { missingUndeclared } from './missing-undeclared';
import { mixedUpstreams } from './mixed-upstreams';
import { nestedTeamZones } from './nested-team-zones';
import { overlappingTeamZones } from './overlapping-team-zones';
import { rawCorefile } from './raw-corefile';
import { rawCorefileRisk } from './raw-corefile-risk';
import type { RawContext } from './raw-problems';
import { recordInRenamedForward } from './record-in-renamed-forward';
import { recordWithoutView } from './record-without-view';
import { repeatedZone } from './repeated-zone';
import { reservedZone } from './reserved-zone';
import { reverseCollision } from './reverse-collision';
import { reverseWithoutAddress } from './reverse-without-address';
import { sameAddressFamily } from './same-address-family';
import { servicePtrHidden } from './service-ptr-hidden';
import { staleServices } from './stale-services';
import { suffixWithoutWildcard } from './suffix-without-wildcard';
import { tlsBesidePlain } from './tls-beside-plain';
import { tlsWithoutName } from './tls-without-name';
import { unusableClusterDomain } from './unusable-cluster-domain';
import { unusableServer } from './unusable-server';
import { wildcardCapturesSearch } from './wildcard-captures-search';
import { wildcardCapturesTld } from './wildcard-captures-tld';
import { wildcardOverNodeSearch } from './wildcard-over-node-search';
import { wildcardPartlyHidden } from './wildcard-partly-hidden';
import { wildcardServiceInSearch } from './wildcard-service-in-search';

export const layoutRules: readonly LayoutRule[] = [
  recordWithoutView,
  duplicateRecord,
  repeatedZone,
  endpointInCluster,
  aliasConflict,
  suffixWithoutWildcard,
  reverseWithoutAddress,
  reverseCollision,
  unusableClusterDomain,
  insideClusterDomain,
  reservedZone,
  caaBackslash,
  wildcardCapturesSearch,
  wildcardOverNodeSearch,
  hostedWildcardOverSearch,
  wildcardServiceInSearch,
  wildcardCapturesTld,
  emptyAnswerInSearch,
  aliasLoop,
  aliasChainTooLong,
  aliasTargetTooLong,
  deadAlias,
  doubtfulAlias,
  forwardingLoop,
  loopbackServer,
  unusableServer,
  duplicateForward,
  mixedUpstreams,
  tlsWithoutName,
  tlsBesidePlain,
  duplicateTeam,
  missingUndeclared,
  overlappingTeamZones,
  nestedTeamZones,
  managedElsewhere,
  hiddenByTeam,
  hiddenByForward,
  recordInRenamedForward,
  wildcardPartlyHidden,
  servicePtrHidden,
  sameAddressFamily,
  longNegativeCache,
  staleServices,
];

export const layoutOutputRules: readonly Rule<RawContext>[] = [rawCorefile, rawCorefileRisk];
