import type { Snippets } from '../platforms/profile';
import type { Manifest, StringMap } from './manifest';

const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

/** For any ConfigMap that others write too: Argo CD and Flux then keep the keys that kubectl wrote. */
export const KEEP_OTHER_KEYS: StringMap = {
  // @see https://fluxcd.io/flux/components/kustomize/kustomizations/#kustomizetoolkitfluxcdiossa
  'kustomize.toolkit.fluxcd.io/ssa': 'merge',
  // Argo CD applies with kubectl's code, which deletes the keys of whoever owns this annotation, and
  // a sync has no step like `protectOtherKeys`. Setting it takes it from them first. Argo CD's own
  // migration reads no annotation: only the Application's ClientSideApplyMigration=false stops it.
  [LAST_APPLIED]: '',
};

/**
 * Each stops one deployment tool from removing other publishers' keys. They are the same for every
 * publisher and every release, or the applies would conflict: add one, but never change a value.
 */
const GUARDS: StringMap = {
  'argocd.argoproj.io/sync-options': 'ServerSideApply=true,Prune=false,Delete=false',
  // Otherwise an Argo CD app that no longer has the ConfigMap shows as out of sync for ever.
  'argocd.argoproj.io/compare-options': 'IgnoreExtraneous',
  'kustomize.toolkit.fluxcd.io/prune': 'disabled',
  ...KEEP_OTHER_KEYS,
  'helm.sh/resource-policy': 'keep',
  'cluster-dns/shared':
    'Several repos write this ConfigMap. Apply it server-side with a field manager of your own, and never delete it.',
};

/** Whoever applies `data: {}` owns the map itself, and the next writer's first key is a conflict. */
export function unlessEmpty(data: StringMap): StringMap | undefined {
  return Object.keys(data).length > 0 ? data : undefined;
}

/** One publisher's part of the ConfigMap that the platform imports. */
export function sharedConfigMap({ name, namespace }: Snippets, data: unknown): Manifest {
  return {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name, namespace, annotations: GUARDS },
    data,
  };
}

/**
 * The command to run before applying it. Where kubectl finds the annotation of a client-side apply,
 * a server-side one takes over all keys of that apply, and then deletes them as its own leftovers.
 */
export function protectOtherKeys({
  name,
  namespace,
}: Pick<Snippets, 'name' | 'namespace'>): string {
  // By selector, so that a ConfigMap that does not exist yet is no error.
  return `kubectl -n ${namespace} annotate configmaps --field-selector=metadata.name=${name} ${LAST_APPLIED}-`;
}

/** The steps around the command that applies a publisher's keys. */
export function snippetSteps(snippets: Snippets, command: string): string[] {
  const kubectl = `kubectl -n ${snippets.namespace}`;
  const corefiles = `${kubectl} get configmaps --field-selector=metadata.name=coredns -o jsonpath='{.items[*].data.Corefile}'`;
  // Only a line by itself: `hosts` has an option of the same name.
  const restart = `{ corefile=$(${corefiles}) && { [ -z "$corefile" ] || printf '%s\\n' "$corefile" | grep -qxE ' *reload *' || ${kubectl} rollout restart deployment coredns; }; }`;
  return [protectOtherKeys(snippets), command, ...(snippets.mayLackReload ? [restart] : [])];
}
