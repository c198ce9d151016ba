import { ownCorefile } from '../compile/whole-corefile';
import { COREFILE_PATH } from '../corefile/tree';
import { coreDnsManifests, coreDnsWarnings } from '../kubernetes/coredns';
import { corefileOf, corefilePayload, type Hook } from './hook';

/** The library runs CoreDNS itself. */
export const deploymentHook: Hook = {
  title: () => 'its own Deployment',
  props: [],
  configure: (model, names) => ({ [COREFILE_PATH]: ownCorefile(model, names) }),
  stored: (_, configuration) => corefilePayload(configuration),
  manifests: (model, configuration, props) =>
    coreDnsManifests(model, corefileOf(configuration), props),
  findings: (model, configuration, props) =>
    coreDnsWarnings(model, corefileOf(configuration), props),
};
