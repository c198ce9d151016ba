import { parseZoneFile } from '../corefile/zone-file';
import { isAddressType } from '../dns/record-types';
import { plainName } from '../import/convert/draft';
import { targetOf } from '../import/convert/record-data';
import { Target } from '../model/target';

/** The targets that a set's values stand for, as the Route53 API spells them. Some may have none. */
export function listedTargets(type: string, values: readonly string[]): Target[] {
  if (type === 'NS') return [Target.ns(values.map(plainName))];
  if (isAddressType(type)) return [Target.addresses(values)];
  return values.flatMap((value) => {
    const data = parseZoneFile(`. ${type} ${value}`, '.').records[0]?.data;
    return (data && targetOf(type, data, { radix: 8 })) ?? [];
  });
}
