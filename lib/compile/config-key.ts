import { createHash } from 'node:crypto';
import { DEFAULT_NAME } from '../model/layout-props';

const LONGEST_KEY = 253;

/** A short label that stands for a name. */
export function digestOf(name: string): string {
  return createHash('sha256').update(name).digest('hex').slice(0, 16);
}

/** The same, as short as a layout's default name. */
export function shortDigestOf(name: string): string {
  return BigInt(`0x${digestOf(name)}`)
    .toString(36)
    .slice(-DEFAULT_NAME.length);
}

/** A ConfigMap key for a zone. A name may be as long as a key, so a very long one is shortened. */
export function zoneKey(zone: string, suffix: string): string {
  // Decided by the zone alone, so that the keys of one zone always share their start.
  const stem = zone.length <= LONGEST_KEY - 24 ? zone : `${zone.slice(0, 200)}-${digestOf(zone)}`;
  return `${stem}.${suffix}`;
}
