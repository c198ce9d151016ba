import { Construct } from 'constructs';
import * as v from 'valibot';
import { once } from '../base/collections';
import { DnsLayoutError, type Finding, refuse, throwOnErrors } from '../base/finding';
import { quote } from '../base/quote';
import { readOrThrow } from '../base/read';
import { showWarnings } from '../base/warnings';
import { settle } from '../checks/acknowledge';
import * as s from '../dns/schema';
import type { Grant } from '../model/grant';
import type { LayoutModel } from '../model/layout-props';
import { healthCheckId, ZONE_VIEWS } from '../model/route53';
import type { Route53Model } from '../plan/hosted-zones';
import { terraformName } from '../plan/route53-addresses';
import type { Bindings } from './bindings';
import { checkBindings } from './check-bindings';
import { guardPlan } from './guards';
import { beyondGrant, iamPolicy, type IamPolicy, type IamPolicyOptions } from './iam-policy';
import { ownerOf, RecordSets } from './record-sets';
import { guardAgainstRename } from './rename-guard';
import { claimSets } from './shared-sets';
import {
  claimAddress,
  claimOldName,
  type ElementHandle,
  providerSchema,
  stackOf,
} from './terraform';

/** The `aws_route53_zone` resource or data source of a zone. */
export interface ZoneHandle extends ElementHandle {
  readonly zoneId: string;
  /** For the registrar, or whoever holds the zone above. */
  readonly nameServers: string[];
}

/** An `aws_route53_record` resource. */
export interface RecordHandle extends ElementHandle {
  /** The record's name. Whatever uses it waits for the record. */
  readonly fqdn: string;
}

/** @internal */
export interface Deployment {
  readonly model: Route53Model & Pick<LayoutModel, 'acknowledge' | 'teams'>;
  readonly bindings: Bindings;
  /** What is known about the records already. */
  readonly findings: readonly Finding[];
  readonly grant?: Grant;
}

const policyOptions = s.props({
  partition: v.optional(s.label()),
  provider: v.optional(providerSchema),
  healthCheckIds: v.optional(s.list(healthCheckId)),
});
const viewSchema = v.picklist(ZONE_VIEWS);

/** What `Route53Dns` and `Route53Records` have in common. */
export abstract class Route53Construct extends Construct {
  private readonly sets: RecordSets;
  private readonly deployment: Deployment;

  /** @internal */
  protected constructor(scope: Construct, id: string, deployment: Deployment) {
    const { model, bindings, grant } = deployment;
    const found = checkBindings(model, bindings);
    throwOnErrors([...deployment.findings, ...found]);
    const stack = stackOf(scope);
    const subject = grant ? `team ${quote(grant.team)}` : `layout ${quote(model.name)}`;
    claimAddress(stack, terraformName(...ownerOf(model.name, grant)), {
      subject,
      fix: grant
        ? "Give all of the team's records to one Route53Records."
        : 'Give each layout a name of its own, or join them with layout.with.',
    });
    const { renamedFrom } = bindings;
    if (renamedFrom) claimOldName(stack, terraformName(...ownerOf(renamedFrom, grant)));
    requireRenameOfAll(stack, model.name, renamedFrom);

    super(scope, id);
    this.deployment = deployment;
    this.sets = new RecordSets(this, model, bindings, grant);
    guardPlan(stack, this.sets);
    guardAgainstRename(stack, { what: 'records', layout: model.name, renamedFrom });
    found.push(...claimSets(stack, subject, this.sets));
    const warnings = [...deployment.findings, ...settle(found, model.acknowledge, 'Route53')];
    showWarnings(this.node.root, warnings);
  }

  /** One of the declared zones, for its id, its name servers or an override. */
  zone(view: 'public' | 'private', name: string): ZoneHandle {
    const zone = readOrThrow(s.dnsName, name, 'name');
    const declared = this.sets.model.zones[readOrThrow(viewSchema, view, 'view')];
    if (declared.includes(zone)) return this.sets.zone(view, zone).element;
    throw notDeclared(zone, `there is no such ${view} zone.`);
  }

  /** The record sets of a name, of one type or of all, for an override or a dependency. */
  recordSets(view: 'public' | 'private', name: string, type?: string): RecordHandle[] {
    const wanted = readOrThrow(s.recordName, name, 'name');
    const found = this.sets.resources
      .filter((set) => set.view === view && set.name === wanted && (type ?? set.type) === set.type)
      .flatMap((set) => this.sets.records.get(set.id) ?? []);
    if (found.length > 0) return found;
    throw notDeclared(wanted, `the name has no ${type ?? 'record'} set in the ${view} view.`);
  }

  /** The least that the credentials of a deploy need, to create, change and destroy. */
  iamPolicy(options: IamPolicyOptions = {}): IamPolicy {
    const { model, grant } = this.deployment;
    const policy = iamPolicy(this.sets, readOrThrow(policyOptions, options, 'options'), grant);
    const findings = grant ? beyondGrant(policy) : [];
    showWarnings(this.node.root, settle(findings, model.acknowledge, 'iamPolicy'));
    return policy;
  }
}

const oldNamesIn = once<object, Map<string, string | undefined>>(() => new Map());

/** The guard knows layouts, so one construct's `renamedFrom` would let the others' records go. */
function requireRenameOfAll(stack: object, layout: string, renamedFrom: string | undefined): void {
  const oldNames = oldNamesIn(stack);
  const others = oldNames.get(layout);
  if (oldNames.has(layout) && (others === undefined) !== (renamedFrom === undefined)) {
    refuse(
      'invalid-binding',
      'renamedFrom',
      `only some constructs of layout ${quote(layout)} have it, so the others' records would be deleted.`,
      `Give renamedFrom: '${others ?? renamedFrom}' to its Route53Dns and to each Route53Records.`,
    );
  }
  oldNames.set(layout, renamedFrom);
}

function notDeclared(subject: string, message: string): DnsLayoutError {
  const fix = 'Correct the name or the view.';
  return new DnsLayoutError([{ rule: 'invalid-value', severity: 'error', subject, message, fix }]);
}
