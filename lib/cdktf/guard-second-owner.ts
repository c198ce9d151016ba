import { Fragment, literal, refusals } from './fragment';
import { terraformName } from '../plan/route53-addresses';
import type { RecordSets } from './record-sets';

/** Terraform notes the backend here, with what `init` was given for it. */
const BACKEND = 'jsondecode(file(".terraform/terraform.tfstate")).backend';

/**
 * Fails the plan when a set is taken over from another resource of the same state, whose removal
 * would delete it. Only the state itself shows that resource.
 */
export function guardSecondOwner(sets: RecordSets): void {
  const taken = sets.managed.filter(({ takenBy }) => takenBy);
  if (taken.length === 0) return;
  const owners = taken.map(({ id, view, zone, name, type, routing }) => {
    const rest = literal(` ${name} ${type} ${routing?.setIdentifier ?? ''}`).slice(1);
    return `"aws_route53_record.${id}" = "\${${sets.zone(view, zone).live().zoneId}}${rest}`;
  });
  const ours = `{ for address, key in { ${owners.join(', ')} } : key => address... }`;
  // By the apply the file has changed, which is an error that `try` hides too.
  const state = `try(jsondecode(file(coalesce(${BACKEND}.config.path, "terraform.tfstate"))).resources, [])`;
  const config = 'jsondecode(file("${path.module}/cdk.tf.json"))';
  const leaving = `[for block in concat(try(${config}.moved, []), try(${config}.removed, [])) : block.from]`;
  const key =
    'join(" ", [one.zone_id, lower(replace(trimsuffix(one.fqdn, "."), "\\\\052", "*")), one.type, try(coalesce(one.set_identifier), "")])';
  const held =
    `[for resource in ${state} : [for one in resource.instances[*].attributes : { name = one.fqdn, key = try(${key}, ""), ` +
    'address = join(".", compact([try(resource.module, ""), resource.type, resource.name])) }] ' +
    'if resource.mode == "managed" && resource.type == "aws_route53_record"]';
  const isLeaving =
    'anytrue([for from in leaving : startswith("${one.address}.", "${from}.") || startswith(from, "${one.address}[")])';
  const message =
    '"${one.address} also holds the set of ${one.name}, and removing that resource deletes the set. ' +
    'If it is from before a rename of the layout, give the old name as renamedFrom. ' +
    'If not, take it out of the program and run terraform state rm ${one.address} first."';
  const list =
    `[for ours in [${ours}] : [for leaving in [${leaving}] : [for one in [for one in flatten(${held}) : one ` +
    `if !contains(try(ours[one.key], [one.address]), one.address)] : ${message} if !${isLeaving}]]]`;
  const id = `${terraformName(...sets.owner)}__STATE`;
  new Fragment(sets.scope, id, () => refusals(id, { OWNERS: list }));
}
