import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { goProgram, run, scratchFolder } from '../harness';

/**
 * A Flux Kustomization with `prune: true` and a variable to substitute. The function that it returns
 * reconciles once, with Flux's own libraries. `strict` is the default from kustomize-controller 1.9.
 */
export function fluxKustomization(api, { strict = true } = {}) {
  const inventory = join(scratchFolder('flux'), 'inventory.json');
  const input = JSON.stringify({
    apiVersion: 'kustomize.toolkit.fluxcd.io/v1',
    kind: 'Kustomization',
    metadata: { name: 'dns', namespace: 'flux-system' },
    spec: { postBuild: { substitute: { cluster: 'prod' } } },
  });
  return async (objects) => {
    const folder = scratchFolder('source');
    const documents = objects.map((object) => `---\n${JSON.stringify(object)}\n`);
    if (objects.length > 0) writeFileSync(join(folder, 'dns.yaml'), documents.join(''));
    const flags = [`-path=${folder}`, `-inventory=${inventory}`, `-strict=${strict}`];
    await run([goProgram('flux-apply'), ...flags], { env: api.env, input });
  };
}
