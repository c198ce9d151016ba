import { distinct } from '../../base/collections';
import { listed } from '../../base/quote';
import { type Alias, isAlias } from '../../model/target';
import { isLeftUpstream } from '../../plan/cluster-record';
import type { Rule } from '../rule';

export const aliasConflict: Rule = {
  id: 'alias-conflict',
  severity: 'error',
  summary:
    'A `cluster` view has two aliases, an alias beside addresses, or `Target.upstream` beside anything.',
  *check({ model }) {
    for (const record of model.records) {
      const targets = record.cluster ?? [];
      if (isLeftUpstream(record) && distinct(targets).length > 1) {
        yield {
          subject: record,
          message:
            'Target.upstream() leaves every type of the name to the upstream, and the cluster view has more.',
          fix: 'Keep either it or the other targets.',
        };
      }
      const sources = distinct(targets.filter(isAlias)).map(nameOf);
      if (sources.length === 0) continue;
      const addresses = targets.flatMap((one) => (one.kind === 'addresses' ? one.addresses : []));
      if (sources.length + addresses.length === 1) continue;
      yield {
        subject: record,
        message: `an alias must be the only source of a name's addresses, and the cluster view has ${listed([...sources, ...addresses])}.`,
        fix: 'Keep one alias, or list all the addresses in Target.addresses.',
      };
    }
  },
};

function nameOf(alias: Alias): string {
  if (alias.kind === 'service') return `Service ${alias.namespace}/${alias.name}`;
  return alias.kind === 'suffix' ? `suffix ${alias.suffix}` : alias.hostname;
}
