export { deploy } from '../apply/command';

export const configMapOf = (api, name) => api.get(['-n', 'kube-system', 'configmap', name]);

export const deleteConfigMap = (api, name) =>
  api.kubectl(['-n', 'kube-system', 'delete', 'configmap', name, '--ignore-not-found']);
