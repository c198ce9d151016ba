import { DECLARED_TYPES } from '../dns/record-types';
import { ZONE_VIEWS } from '../model/route53';
import { terraformName } from '../plan/route53-addresses';
import { literal } from './fragment';
import { memory } from './last-deploy';
import type { RecordSets } from './record-sets';
import { anyOf, type Selectable, type SetSelector } from './set-selector';

// Terraform's own errors have no room for ours, so these two names say what to do. They are stored
// in users' states.
const PROTECTED =
  'dns__NOT_CREATED_BY_THIS_STACK__to_keep_the_set_deploy_it_in_unmanage__to_delete_it_list_it_in_expendable';
const PROVIDER =
  'cluster-dns_holds_sets_that_it_did_not_create__restore_the_construct_and_deploy_them_in_unmanage_or_expendable';

const TYPES = [...new Set(['A', 'AAAA', 'CNAME', 'NS', ...DECLARED_TYPES.map(({ type }) => type)])];

/**
 * Fails any plan that would delete a set that was imported or adopted, also once the props no longer
 * list it. Each such set has an instance with `prevent_destroy`, which goes when the set does. That
 * setting goes with the last construct, but so does the instance's provider, and Terraform refuses
 * to plan without it.
 */
export function guardTakenOver(constructs: readonly RecordSets[]): object {
  const resources: Record<string, object> = {};
  const moved: object[] = [];
  const move = (from: string, to: string): void =>
    void moved.push({ from: `terraform_data.${from}`, to: `terraform_data.${to}` });

  const instances = constructs.map((sets) => {
    const { owner, earlierOwners, bindings, model } = sets;
    const idOf = (parts: readonly string[]): string => `${terraformName(...parts)}__TAKEN_OVER`;
    const suffix = (parts: readonly string[]): string => ` of ${parts.join(' ')}`;
    const at = (key: string, parts: readonly string[]): string =>
      `[${literal(key + suffix(parts))}]`;
    const keyOf = (set: Selectable): string => selectorText(set, model.name);
    const isExpendable = anyOf(bindings.expendable);
    const kept = sets.managed.filter((set) => !isExpendable(set));
    const keys = new Set(kept.map(keyOf));
    const released = [
      ...sets.unmanaged,
      ...sets.managed.filter(isExpendable),
      ...bindings.expendable.flatMap(possibleSets),
    ].map(keyOf);

    resources[idOf(owner)] = memory(
      kept.filter((set) => set.takenBy).map((set) => [keyOf(set), `${set.view} ${set.zone}`]),
      keys,
    );
    for (const key of new Set(released.filter((one) => !keys.has(one)))) {
      for (const parts of [owner, ...earlierOwners]) {
        move(PROTECTED + at(key, parts), `dns__RELEASED${at(key, parts)}`);
      }
    }
    for (const earlier of earlierOwners) {
      move(idOf(earlier), idOf(owner));
      for (const key of keys) move(PROTECTED + at(key, earlier), PROTECTED + at(key, owner));
    }
    const zoneIds = sets
      .zonesInUse()
      .map(([zone]) => `"${zone.view} ${zone.name}" = ${zone.live().zoneId}`);
    const zoneId = `lookup({ ${zoneIds.join(', ')} }, zone, "")`;
    return `{ for key, zone in terraform_data.${idOf(owner)}.input : "\${key}${suffix(owner)}" => ${zoneId} if key != "" }`;
  });

  resources[PROTECTED] = {
    provider: `terraform.${PROVIDER}`,
    for_each: `\${merge(${instances.join(', ')})}`,
    // A set is deleted from its zone when it is written to another.
    triggers_replace: '${each.value}',
    lifecycle: { prevent_destroy: true },
  };
  return {
    provider: { terraform: [{ alias: PROVIDER }] },
    resource: { terraform_data: resources },
    ...(moved.length > 0 && { moved }),
  };
}

/** As the user would write it in `expendable`. The default identifier changes with a rename. */
function selectorText({ name, view, type, routing }: Selectable, layout: string): string {
  const identifier = routing?.setIdentifier ?? layout;
  const which = identifier === layout ? '' : `, setIdentifier: '${identifier}'`;
  return `{ name: '${name}', view: '${view}', type: '${type}'${which} }`;
}

/** A set that is no longer in the layout is known only by its selector. */
function possibleSets({ name, view, type, setIdentifier }: SetSelector): Selectable[] {
  const routing = setIdentifier === undefined ? undefined : { setIdentifier };
  return (view ? [view] : ZONE_VIEWS).flatMap((each) =>
    (type ? [type] : TYPES).map((one) => ({ name, view: each, type: one, routing })),
  );
}
