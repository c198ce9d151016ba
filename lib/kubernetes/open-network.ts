import { METRICS_PORT } from '../compile/server';
import { RETRY_PORTS } from '../plan/overlay-names';
import type { Manifest } from './manifest';

/**
 * A NetworkPolicy for each of our workloads in a namespace where the platform denies all traffic.
 * It selects none of the platform's pods, whose own policies let them reach port 53.
 */
export function openNetwork(
  manifests: readonly Manifest[],
  closed: string | undefined,
): Manifest[] {
  const portsOf = (workload: string): { port: number; protocol: string }[] => {
    const service = manifests.find(
      ({ kind, metadata }) => kind === 'Service' && metadata.name === workload,
    );
    const { ports = [] } = Object(service?.spec) as { ports?: { port: number }[] };
    const served = [53, ...RETRY_PORTS.filter((retry) => ports.some(({ port }) => port === retry))];
    return [
      ...served.flatMap((port) => ['UDP', 'TCP'].map((protocol) => ({ port, protocol }))),
      { port: METRICS_PORT, protocol: 'TCP' },
    ];
  };
  return manifests
    .filter(({ apiVersion, metadata }) => apiVersion === 'apps/v1' && metadata.namespace === closed)
    .map(({ metadata: { name, namespace }, spec }) => ({
      apiVersion: 'networking.k8s.io/v1',
      kind: 'NetworkPolicy',
      metadata: { name, namespace },
      spec: {
        podSelector: (spec as { selector: unknown }).selector,
        policyTypes: ['Ingress', 'Egress'],
        ingress: [{ ports: portsOf(name) }],
        // A policy sees the ports behind a Service, and those are the platform's to choose.
        egress: [{}],
      },
    }));
}
