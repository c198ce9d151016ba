import { errorOf, type Finding } from '../../base/finding';
import { listed } from '../../base/quote';
import { STEP } from '../../kubernetes/apply-order';
import { isShared } from '../../kubernetes/shared-config-map';
import { managerOf } from '../../kubernetes/writer';
import { warningOf } from '../cluster/health';
import { ClusterError, isForbidden, type Kubectl } from '../cluster/kubectl';
import { nameOf, namespaceOf } from '../cluster/pods';
import type { Running } from '../cluster/reloads';
import { idOf } from '../cluster/snapshot';
import { count, type Output, printable } from '../output';
import { confirm } from './confirm';
import type { Delivery, Synthesized } from './delivery';
import { type Change, changesBetween } from './entries';
import { DEPLOY_TOOLS, earlierNames, otherDeliverers } from './identity';
import { judge, type Verdict } from './judge';
import { type Live, readLive } from './live';
import { stepsOf } from './order';
import { type Plan, planOf } from './plan';
import { progressOn, showChanges } from './report';
import type { Resource } from './resource';
import type { Served } from './served';
import { type Progress, readPods, stoppingIn, Watch } from './watch';
import { Rejected, untilWritten, Writes } from './write';

export interface ApplyFlags {
  readonly dryRun?: boolean;
  readonly forceConflicts?: boolean;
  readonly renamedFrom?: string;
  readonly replaceKey?: readonly string[];
}

/** A plan, and what is to be said of it. */
export interface Review extends Verdict {
  readonly plan: Plan;
  readonly changes: readonly Change[];
  readonly running: readonly Running[];
}

export const isRefused = ({ findings }: Review): boolean =>
  findings.some(({ severity }) => severity === 'error');

/** One call of `apply`. */
export class Run {
  /** The steps that were begun, for putting them back. */
  private readonly journal: { writes: Writes; watch: Watch; objects: readonly Resource[] }[] = [];
  readonly progress: Progress;

  constructor(
    private readonly kubectl: Kubectl,
    private readonly synthesized: Synthesized,
    private readonly flags: ApplyFlags,
    private readonly out: Output,
  ) {
    this.progress = progressOn(out);
  }

  /** Reads the cluster, and checks what a delivery would make of it, after the `earlier` plans. */
  async review(delivery: Delivery, earlier: readonly Plan[] = []): Promise<Review> {
    const { kubectl, flags, synthesized } = this;
    const live = afterPlans(await readLive(kubectl, delivery), earlier);
    const { kind } = delivery.writer;
    const deliverers = otherDeliverers(delivery, live);
    const isFirst = delivery === synthesized.deliveries[0];
    const former = [
      ...deliverers,
      ...(flags.renamedFrom && isFirst ? [managerOf({ kind, name: flags.renamedFrom })] : []),
    ];
    const options = { former, replacedKeys: flags.replaceKey ?? [], others: synthesized.others };
    let plan = planOf(delivery, live, options);
    const running = await readPods(kubectl, plan.before);
    const renamed = earlierNames(plan).filter((each) => !former.includes(each));
    const coreDnsVersion = untaggedVersion(plan, running);
    if (renamed.length > 0 || coreDnsVersion) {
      plan = planOf(delivery, live, {
        ...options,
        former: [...former, ...renamed],
        coreDnsVersion,
      });
    }

    const verdict = judge(plan, flags.forceConflicts ?? false);
    const findings = [...verdict.findings, ...unseenFindings(plan)];
    const tool = deliverers.find((each) => DEPLOY_TOOLS.includes(each));
    if (tool && !flags.dryRun && !flags.forceConflicts) {
      const fix =
        'Use --dry-run to check a change. To deploy with this command instead, stop that tool and pass --force-conflicts once.';
      findings.push(
        errorOf(
          'two-owners',
          `${kind} "${delivery.writer.name}"`,
          `${tool} deploys it, and would undo this.`,
          fix,
        ),
      );
    }
    if (!findings.some(({ severity }) => severity === 'error'))
      findings.push(...(await this.rehearse(plan)));
    const changes =
      verdict.cannotStart[1] && !verdict.cannotStart[0] ? [] : changesBetween(...verdict.sides);
    return { ...verdict, findings, plan, changes, running };
  }

  show(review: Review): void {
    const { plan, changes, findings } = review;
    if (!isRefused(review) || changes.length > 0) showChanges(this.out, plan, changes);
    const former = [...plan.managers].filter((each) => each !== plan.delivery.manager);
    if (former.length > 0 && !isRefused(review))
      this.out.line(printable(`What ${former.join(' and ')} applied counts as its own.`));
    this.out.findings(findings);
  }

  /**
   * Carries out a delivery. `first` is used as long as nobody has written since.
   *
   * @throws Rejected once all is as it was, or Unfinished
   */
  async deliver(
    delivery: Delivery,
    first: Review | undefined,
    requireLock: () => Promise<void>,
  ): Promise<void> {
    this.journal.length = 0;
    try {
      await untilWritten(async () => {
        const review = first ?? (await this.review(delivery));
        first = undefined;
        if (!isRefused(review)) return this.carryOut(review, requireLock);
        this.out.findings(review.findings);
        throw new Rejected('the cluster has changed since it was checked.');
      });
    } catch (thrown) {
      if (!(thrown instanceof Rejected)) throw thrown;
      await requireLock();
      for (const [index, { writes, watch, objects }] of [...this.journal.entries()].reverse()) {
        await writes.putBack(objects);
        // A server that was added may be in use by now.
        if (index > 0) await watch.untilServed(objects, false, false).catch(() => undefined);
      }
      throw new Rejected(
        thrown.message,
        this.journal.length > 0 ? 'What was there before is back.' : 'Nothing was written.',
      );
    }
  }

  private async carryOut(
    { plan, changes, running, cannotStart }: Review,
    requireLock: () => Promise<void>,
  ): Promise<void> {
    const { kubectl, out, flags, synthesized, progress } = this;
    const writes = new Writes(kubectl, plan, flags.forceConflicts ?? false);
    const watch = new Watch(kubectl, plan, running, cannotStart[0], progress);
    const staysBroken = watch.wasBroken && cannotStart[1];
    if (plan.delivery === synthesized.deliveries[0]) {
      await writes.applyOthers(synthesized.others, [...plan.managers].slice(1));
    }
    await writes.takeOver();

    const steps = stepsOf(plan);
    let served = plan.after;
    for (const [index, objects] of steps.entries()) {
      const isLast = index === steps.length - 1;
      await requireLock();
      this.journal.push({ writes, watch, objects });
      await writes.apply(objects).catch((thrown: unknown) => {
        // Of several objects, some may have been written.
        if (objects.length === 1) this.journal.pop();
        throw thrown;
      });
      if (staysBroken && objects.some(isShared)) {
        out.line(
          'Written, but CoreDNS goes on with its old configuration until the fault above is mended. Then run this again.',
        );
        return;
      }
      const isVital = !isLast || plan.leftovers.length > 0;
      if (plan.live.unseen.some((each) => /\bpods\b.* in /.test(each))) {
        if (isVital) await watch.blindly();
      } else if (!staysBroken) served = await watch.untilServed(objects, isVital, isLast);
      if (flags.forceConflicts) await this.finishTakeover(writes, objects, served);
    }

    if (served !== plan.after) {
      const changed = changes.flatMap(({ after }) => after ?? []);
      const { names, asked, notAsked } = await confirm(kubectl, served, changed, progress);
      if (asked.length > 0)
        out.line(
          `Confirmed: ${count(asked.length, 'replica')} answered ${count(names, 'name')} rightly.`,
        );
      const unknown = [
        ...notAsked,
        ...Array.from(watch.unseen, (pod) => `${pod} does not show what it has loaded`),
      ];
      if (unknown.length > 0) out.line(printable(`Not confirmed: ${listed(unknown)}.`));
    }
    await requireLock();
    await writes.delete(plan.leftovers);
  }

  /**
   * kubeadm's pods exit while they still count as ready, and so drop the UDP flows that are open to them.
   * Without the Service's label they are drained during their lameduck.
   */
  private async finishTakeover(
    writes: Writes,
    objects: readonly Resource[],
    served: Served,
  ): Promise<void> {
    const taken = objects.filter(
      (each) => !isShared(each) && each.metadata.labels?.[STEP] !== undefined,
    );
    for (const pod of taken.some(({ kind }) => kind === 'Deployment') ? stoppingIn(served) : []) {
      await this.kubectl.call(['label', '-n', namespaceOf(pod), 'pod', nameOf(pod), 'k8s-app-']);
    }
    await writes.ownAlone(taken);
  }

  private async rehearse(plan: Plan): Promise<Finding[]> {
    const namespaces = this.synthesized.others.flatMap(({ kind, metadata }) =>
      kind === 'Namespace' ? metadata.name : [],
    );
    try {
      await new Writes(this.kubectl, plan, this.flags.forceConflicts ?? false).rehearse(namespaces);
      return [];
    } catch (thrown) {
      if (this.flags.dryRun && thrown instanceof ClusterError && isForbidden(thrown.message)) {
        const message = 'the API server judges only writes that this user may make.';
        return [
          warningOf(
            'not-checked',
            'access',
            message,
            'The deploy has it judge them before it writes.',
          ),
        ];
      }
      if (!(thrown instanceof Rejected)) throw thrown;
      return [errorOf('api-refuses', this.kubectl.title, thrown.message, thrown.fix)];
    }
  }
}

/** A dry run writes nothing, so the teams in a folder would not find the layout beside them. */
function afterPlans(live: Live, plans: readonly Plan[]): Live {
  const objects = new Map(live.objects);
  for (const { writes, leftovers, result } of plans) {
    for (const id of writes.map(idOf)) objects.set(id, result.get(id) as Resource);
    for (const id of leftovers.map(idOf)) objects.delete(id);
  }
  return { ...live, objects };
}

function unseenFindings({ live, before, after, delivery }: Plan): Finding[] {
  if (live.unseen.length > 0) {
    const message = `there is no access to ${live.unseen.join(', or to ')}. What depends on those is neither checked nor waited for.`;
    return [
      warningOf(
        'not-checked',
        'access',
        message,
        "The cluster's owner can run cluster-dns check --cluster.",
      ),
    ];
  }
  if (
    before.snapshot.workloads.size > 0 ||
    after.central?.workload ||
    delivery.writer.kind === 'team'
  )
    return [];
  const message =
    "no DNS pods were found, so this was checked against the platform's usual Corefile.";
  return [
    warningOf(
      'not-checked',
      'cluster DNS',
      message,
      'If this is the wrong cluster, give --context.',
    ),
  ];
}

/** The version that the platform's CoreDNS logs, where its image's tag does not tell. */
function untaggedVersion(
  { before, after, writes }: Plan,
  running: readonly Running[],
): string | undefined {
  const { object, version } = after.central?.workload ?? {};
  const isOurs = writes.some(
    ({ kind, metadata }) => kind === object?.kind && metadata.name === object.name,
  );
  return isOurs || version
    ? undefined
    : running.find(({ process }) => process === before.central)?.loaded?.version;
}
