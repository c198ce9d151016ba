import { chunked, groupBy } from '../base/collections';
import { type Directive, directive } from '../corefile/tree';
import { baseOf, isWildcard } from '../dns/name';
import { depthOf, namesAtDepth, ZONES_PER_BLOCK } from './record-zones';

// A block with a `view` takes only the queries that match it. The rest go on to the zone's next
// block, or to a shorter zone. It must come before any block of the same zone that has no view.
// @see https://github.com/coredns/coredns/blob/v1.13.1/plugin/view/README.md

export interface Named {
  readonly name: string;
}

export type Group<T> = readonly [T, ...T[]];

/** Names that one view can pick: all exact or all wildcards, and equally deep. `kindOf` splits them further. */
export function viewGroups<T extends Named>(
  items: readonly T[],
  kindOf: (item: T) => unknown,
): Group<T>[] {
  const alike = groupBy(items, (item) =>
    JSON.stringify([isWildcard(item.name), depthOf(item.name), kindOf(item)]),
  );
  return [...alike.values()].flatMap((group) => chunked(group, ZONES_PER_BLOCK));
}

/** Takes a group's names: for these types, or else for all. A wildcard leaves what `leavesCname` says. */
export function viewOf(group: Group<Named>, types?: readonly string[]): Directive {
  const [zone, isExact] = [baseOf(group[0].name), !isWildcard(group[0].name)];
  const tests = [
    group.length === 1
      ? `name() ${isExact ? '==' : '!='} '${zone}.'`
      : `name() matches '${namesAtDepth(zone, isExact, '[.]')}'`,
    ...(types ? [`type() in [${types.map((type) => `'${type}'`).join()}]`] : []),
    ...(types && !isExact ? ["!(type() == 'CNAME' && name() startsWith '_')"] : []),
  ];
  const expr = directive('expr', tests.join(' && ').split(' '));
  return directive('view', [isExact ? 'exact' : 'wildcard'], [expr]);
}
