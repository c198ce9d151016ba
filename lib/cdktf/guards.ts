import type { TerraformStack } from 'cdktf';
import { once } from '../base/collections';
import { Fragment } from './fragment';
import { guardHistory } from './guard-history';
import { guardIdentifiers, identifierKeys } from './guard-identifiers';
import { guardSecondOwner } from './guard-second-owner';
import { guardTakenOver } from './guard-taken-over';
import { guardZone, zoneKeys } from './guard-zone';
import { stamps } from './last-deploy';
import type { RecordSets } from './record-sets';

/** These guards are the stack's, so that they outlast one of its constructs. */
const constructsOf = once((stack: TerraformStack): RecordSets[] => {
  const constructs: RecordSets[] = [];
  new Fragment(stack, 'cluster-dns-taken-over', () => guardTakenOver(constructs));
  new Fragment(stack, 'cluster-dns-identifiers', () => guardIdentifiers(constructs));
  new Fragment(stack, 'cluster-dns-stamps', () => {
    const keys = constructs.flatMap((sets) => [...zoneKeys(sets), ...identifierKeys(sets)]);
    return { resource: { terraform_data: stamps(keys) } };
  });
  return constructs;
});

/** Makes the plan fail where a deploy would delete what it did not create, or leave a name unanswered. */
export function guardPlan(stack: TerraformStack, sets: RecordSets): void {
  for (const [zone, ours] of sets.zonesInUse()) guardZone(sets, zone, ours);
  guardHistory(sets);
  guardSecondOwner(sets);
  constructsOf(stack).push(sets);
}
