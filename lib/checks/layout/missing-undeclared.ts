import { listed } from '../../base/quote';
import { zonesThatMayExist } from '../../model/team';
import type { Rule } from '../rule';

export const missingUndeclared: Rule = {
  id: 'missing-undeclared',
  severity: 'error',
  summary: "A team's zone is not one for private use, and the team has no `undeclared`.",
  *check({ model }) {
    for (const team of model.teams) {
      const zones = team.undeclared ? [] : zonesThatMayExist(team);
      if (zones.length === 0) continue;
      yield {
        subject: team,
        message: `${listed(zones)} may have public names, and the grant could hide them from pods.`,
        fix: "Give undeclared: 'upstream' to keep every name that the team does not declare, or 'nxdomain' to make the zone wholly the team's.",
      };
    }
  },
};
