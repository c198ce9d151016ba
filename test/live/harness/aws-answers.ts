import type { StoredSet } from './aws-rules';

export interface Zone {
  readonly name: string;
  readonly isPrivate: boolean;
  readonly sets: Map<string, StoredSet[]>;
}

/** A name and each name above it, the longest first. */
const upwards = (name: string): string[] =>
  name.split('.').map((_, at, labels) => labels.slice(at).join('.'));

/**
 * Whether a resolver that starts at a zone gets data of a type, or a CNAME. It follows delegations
 * (RFC 1034, section 4.3.2) and wildcards (RFC 4592, section 3.3.1). A VPC asks its longest private zone.
 * @see https://docs.aws.amazon.com/Route53/latest/DeveloperGuide/hosted-zone-private-considerations.html
 */
export function isAnswered(
  zones: readonly Zone[],
  zone: Zone | undefined,
  name: string,
  type: string,
): boolean {
  if (zone === undefined) return false;
  const setsOf = (at: string): StoredSet[] => zone.sets.get(at) ?? [];
  const zoneAt = (at: string): Zone | undefined =>
    zones.find((one) => one.name === at && one.isPrivate === zone.isPrivate);
  const cut = upwards(name)
    .filter((at) => at.length > zone.name.length)
    .findLast((at) => (zone.isPrivate ? zoneAt(at) : setsOf(at).some((set) => set.type === 'NS')));
  if (cut !== undefined) return isAnswered(zones, zoneAt(cut), name, type);

  const held = [...zone.sets.keys()].filter((at) => setsOf(at).length > 0);
  const closest = upwards(name).find((at) => held.some((one) => `.${one}`.endsWith(`.${at}`)));
  const sets = setsOf(closest === name ? name : `*.${closest}`);
  return sets.some((set) => set.type === type || set.type === 'CNAME');
}
