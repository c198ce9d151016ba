import { type Directive, directive } from '../corefile/tree';
import { baseOf, fqdn, isReverse } from '../dns/name';
import type { Forwarder } from '../model/forward';
import type { LayoutModel } from '../model/layout-props';
import { namesOf } from '../plan/cluster-names';
import type { ClusterRecord } from '../plan/cluster-record';
import { guardZone } from '../plan/guard-zone';
import { rawTextMayAnswer } from '../plan/raw-text';
import { snippetsOf } from '../platforms';
import { forwardZones, loopbackForward } from './loop-guard';
import { matchesOf } from './record-templates';
import { depthOf, recordsIn, type ZoneGroup } from './record-zones';
import { forwardPlugin, pattern, rewriteEveryReply, type Server, surelyHas } from './server';

// The form `rewrite`. The query gets its target's name, and goes to whoever answers for that. The reply
// is the target's own, failures and the truncation flag included.
// @see https://github.com/coredns/coredns/blob/v1.13.1/plugin/rewrite/README.md

/** The record's own name exists, whatever becomes of its target. */
export const NAME_EXISTS = rewriteEveryReply('rcode', 'NXDOMAIN', 'NOERROR');

/** The rules that rename the queries for a group of aliases. */
export function aliasRewrites(group: ZoneGroup, server: Server): Directive[] {
  const isSuffix = recordsIn(group).some(({ alias }) => alias?.isSuffix);
  return isSuffix || group[0].own ? patternRules(group) : wildcardRules(group, server);
}

/** A cache returns a name in the letter case of whoever asked first. */
function inAnyCase(name: string, start = ''): string {
  return `(?i)^${start}${pattern(name)}$`;
}

/**
 * Only `answer auto` can put a wildcard's name back, but it minds letter case. So it maps that name to
 * `_.ZONE`, and a second rule maps that to the target. Where rules are undone in their own order,
 * the target is mapped back on both sides of it, so that this also works after an upgrade.
 */
function wildcardRules(group: ZoneGroup, server: Server): Directive[] {
  const zoneOfName = `((?:\\.[^.]+){${depthOf(group[0].zone)}})\\.$`;
  const steps = group.map(({ zone, beneath }) => {
    const [marked, target] = [`_.${zone}.`, `${beneath?.alias?.name}.`];
    const back = ['answer', 'name', inAnyCase(target), marked];
    return {
      before: directive('rewrite', [
        'continue',
        'name',
        'suffix',
        `.${zone}.`,
        `.${zone}.`,
        ...back,
      ]),
      after: directive('rewrite', ['name', 'suffix', marked, target, ...back]),
    };
  });
  return [
    ...(surelyHas(server, 'rewriteUndoesInReverse') ? [] : steps.map(({ before }) => before)),
    directive('rewrite', ['continue', 'name', 'regex', zoneOfName, '_{1}', 'answer', 'auto']),
    ...steps.map(({ after }) => after),
  ];
}

function patternRules(group: ZoneGroup): Directive[] {
  return group.flatMap((zone) =>
    matchesOf(zone).map(({ match, record: { name, alias } }) => {
      const target = `${alias?.name}.`;
      const back = [inAnyCase(target, '(.+\\.)'), `{1}${baseOf(name)}.`];
      const rest = alias?.isSuffix
        ? [`{1}${target}`, 'answer', 'name', ...back, 'answer', 'value', ...back]
        : [target, 'answer', 'name', inAnyCase(target), `${zone.zone}.`];
      return directive('rewrite', ['name', 'regex', match, ...rest]);
    }),
  );
}

/** The other server that answers for an alias's target, unless cluster DNS itself might. */
export function serverBehind(model: LayoutModel, { alias }: ClusterRecord): Forwarder | undefined {
  if (!alias || alias.isSuffix || isReverse(fqdn(alias.name))) return undefined;
  if (snippetsOf(model.platform) || rawTextMayAnswer(model)) return undefined;
  const { record, authority, overlay } = namesOf(model).route(alias.name);
  if (record || overlay) return undefined;
  if (authority.kind === 'forward')
    return authority.forward.remoteZone ? undefined : authority.forward;
  return authority.kind === 'upstream' && model.upstreams !== 'none' ? model.upstreams : undefined;
}

/** Looks up `targets` at another server, or else at this one. */
export function aliasForwards(
  targets: readonly string[],
  behind: Forwarder | undefined,
  server: Server,
  canFail: boolean,
): Directive[] {
  // A refusal ends in SERVFAIL too, which clients retry.
  const next = canFail && surelyHas(server, 'forwardNext') ? [directive('next', ['REFUSED'])] : [];
  return [
    ...forwardZones(targets, server).map((zone) =>
      behind ? forwardPlugin(behind, server, zone, next) : loopbackForward(server, zone, next),
    ),
    // `next` needs another forward. This one covers no name, and past the last plugin is SERVFAIL.
    ...next.map(() => directive('forward', [guardZone('_none'), server.self])),
  ];
}
