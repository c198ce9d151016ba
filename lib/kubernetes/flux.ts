import type { Manifest } from './manifest';

/**
 * Flux would read `${NAME}` and `$$` in scripts, Corefiles and records as its own. Every object opts
 * out, since records and patches can be added until the synth. A user's own annotation wins.
 * @see https://fluxcd.io/flux/components/kustomize/kustomizations/#post-build-variable-substitution
 */
export function withoutSubstitution({ metadata, ...rest }: Manifest): Manifest {
  const optOut = { 'kustomize.toolkit.fluxcd.io/substitute': 'disabled' };
  return {
    ...rest,
    metadata: { ...metadata, annotations: { ...optOut, ...metadata.annotations } },
  };
}
