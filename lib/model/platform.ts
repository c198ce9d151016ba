import * as v from 'valibot';
import { quote } from '../base/quote';
import { Refusal } from '../base/refusal';
import * as s from '../dns/schema';

export interface PlatformOptions {
  /**
   * The version of CoreDNS that runs the configuration. Required where the platform runs CoreDNS
   * and there are `cluster` records. `'unknown'` keeps to what every version can run.
   * @default '1.13.1'
   */
  readonly coreDnsVersion?: string;
  /**
   * The cluster's version of Kubernetes.
   * @default '1.34'
   */
  readonly kubernetesVersion?: string;
  /**
   * The address of the cluster's DNS Service.
   * @default - the platform's usual one, where it has one
   */
  readonly clusterIp?: string;
  /**
   * Where the Kubernetes objects go. A platform's own hook stays where the platform reads it.
   * @default 'kube-system'
   */
  readonly namespace?: string;
}

export interface SelfManagedOptions extends PlatformOptions {
  /** The address of the `kube-dns` Service: the kubelet's `clusterDNS`. */
  readonly clusterIp: string;
  /**
   * In a dual-stack cluster, the Service's address in the other family.
   * @default - a single family
   */
  readonly secondaryClusterIp?: string;
  /**
   * Imports the `*.server` and `*.override` keys of the ConfigMap `coredns-custom`, as k3s does.
   * One bad key there stops every replica at its next restart.
   * @default false
   */
  readonly importSnippets?: boolean;
}

/** For a platform that runs CoreDNS itself. */
export interface ManagedOptions extends PlatformOptions {
  /**
   * A free Service address for the small CoreDNS that serves the teams' zones.
   * @default - the one after `clusterIp`
   */
  readonly teamServerIp?: string;
}

/** GKE gives each cluster a Service range of its own, so there is no usual address. */
export interface GkeOptions extends ManagedOptions {
  /** The address of the `kube-dns` Service. */
  readonly clusterIp: string;
}

/** How a platform reads its `coredns-custom` ConfigMap. Its Corefile tells you all of these. */
export interface CoreDnsCustomOptions extends ManagedOptions {
  /**
   * The port of the root block. 8053 is taken to mean Gardener.
   * @default 53
   */
  readonly port?: number;
  /**
   * The ConfigMap whose `*.server` keys are imported.
   * @default 'coredns-custom'
   */
  readonly configMapName?: string;
  /**
   * Where that ConfigMap is.
   * @default - `namespace`, but 'kube-system' on Gardener
   */
  readonly configMapNamespace?: string;
  /**
   * Whether a node cache may run a copy of each `*.server` block, as Gardener's does. The blocks
   * then keep to what that cache can run.
   * @default - true on Gardener
   */
  readonly copiedToNodes?: boolean;
  /**
   * Whether the root block imports its `*.override` keys.
   * @default false
   */
  readonly overrides?: boolean;
  /**
   * The file that the root block's `hosts` plugin reads, so that its names keep resolving beneath
   * an exact record.
   * @default - none
   */
  readonly hostsFile?: string;
}

/** Who runs CoreDNS, and so how configuration reaches it. Make one with the factories. */
export interface Platform extends Partial<SelfManagedOptions>, CoreDnsCustomOptions {
  readonly kind:
    'selfManaged' | 'k3s' | 'aks' | 'eksAddon' | 'gke' | 'rke2' | 'vcluster' | 'coreDnsCustom';
}

const ADDON_BUILD = /^v\d+\.\d+\.\d+-eksbuild\.\d+$/;

export const Platform = {
  /** This library deploys CoreDNS: kubeadm, Talos, or any cluster without a DNS add-on. */
  selfManaged(options: SelfManagedOptions): Platform {
    return { ...options, kind: 'selfManaged' };
  },
  /** k3s and k3d, through the `coredns-custom` ConfigMap. */
  k3s(options: ManagedOptions = {}): Platform {
    return { ...options, kind: 'k3s' };
  },
  /** AKS, through the `coredns-custom` ConfigMap. */
  aks(options: ManagedOptions = {}): Platform {
    return { ...options, kind: 'aks' };
  },
  /** The EKS CoreDNS add-on, through its configuration values. */
  eksAddon(options: ManagedOptions = {}): Platform {
    // The layout keeps only the three numbers of `coreDnsVersion`.
    const build = `v${String(options?.coreDnsVersion).trim().replace(/^v/, '')}`;
    return {
      ...options,
      ...(ADDON_BUILD.test(build) && { addonVersion: build }),
      kind: 'eksAddon',
    };
  },
  /** GKE Standard with kube-dns, through stub domains that lead to a small CoreDNS of ours. */
  gke(options: GkeOptions): Platform {
    return { ...options, kind: 'gke' };
  },
  /** RKE2, through a `HelmChartConfig`. */
  rke2(options: ManagedOptions = {}): Platform {
    return { ...options, kind: 'rke2' };
  },
  /** A virtual cluster, through its `coredns-custom` ConfigMap. */
  vcluster(options: ManagedOptions = {}): Platform {
    return { ...options, kind: 'vcluster' };
  },
  /** Any other platform that imports `*.server` keys from a ConfigMap, such as DigitalOcean. */
  coreDnsCustom(options: CoreDnsCustomOptions = {}): Platform {
    return { ...options, kind: 'coreDnsCustom' };
  },
} satisfies Record<Platform['kind'], unknown>;

/**
 * A platform with its defaults filled in. `coreDnsVersion` stays unset where the user gave none,
 * also in a layout's JSON, because some configuration is safe only for a version that was stated.
 */
export interface PlatformModel extends Platform {
  readonly kubernetesVersion: string;
  readonly namespace: string;
  /** The build of the EKS add-on that `coreDnsVersion` named, such as `v1.11.4-eksbuild.2`. */
  readonly addonVersion?: string;
}

export const DEFAULT_COREDNS_VERSION = '1.13.1';
export const UNKNOWN_VERSION = 'unknown';
const DEFAULT_KUBERNETES_VERSION = '1.34';

const common = {
  coreDnsVersion: v.optional(s.version(3, DEFAULT_COREDNS_VERSION, UNKNOWN_VERSION)),
  kubernetesVersion: v.optional(
    s.version(2, DEFAULT_KUBERNETES_VERSION),
    DEFAULT_KUBERNETES_VERSION,
  ),
  // A rule asks for it where it is required, so that the layout's other problems are found too.
  clusterIp: v.optional(s.address),
  namespace: v.optional(s.label(), 'kube-system'),
};

const managed = { ...common, teamServerIp: v.optional(s.address) };

const filePath = s.text((text) =>
  /^(\/[\w.-]{1,255}){1,32}$/.test(text)
    ? text
    : new Refusal(
        'invalid-value',
        `${quote(text)} is not a plain absolute path.`,
        'Give one such as "/etc/coredns/NodeHosts".',
      ),
);

const SCHEMAS = [
  s.props({
    kind: v.literal('selfManaged'),
    ...common,
    secondaryClusterIp: v.optional(s.address),
    importSnippets: v.optional(v.boolean()),
  }),
  s.props({ kind: v.picklist(['k3s', 'aks', 'rke2', 'vcluster']), ...managed }),
  s.props({
    kind: v.literal('eksAddon'),
    ...managed,
    addonVersion: v.optional(s.matching(ADDON_BUILD, 'a build', 'Give v1.11.4-eksbuild.2, say.')),
  }),
  s.props({ kind: v.literal('gke'), ...managed, clusterIp: s.address }),
  s.props({
    kind: v.literal('coreDnsCustom'),
    ...managed,
    port: v.optional(s.port),
    configMapName: v.optional(s.label()),
    configMapNamespace: v.optional(s.label()),
    copiedToNodes: v.optional(v.boolean()),
    overrides: v.optional(v.boolean()),
    hostsFile: v.optional(filePath),
  }),
] as const;

/** `unknown`, or `never` while a kind of platform has no schema, so that this does not compile. */
type Complete = Platform['kind'] extends v.InferOutput<(typeof SCHEMAS)[number]>['kind']
  ? unknown
  : never;

export const platformSchema: s.Schema<PlatformModel> & Complete = v.variant(
  'kind',
  SCHEMAS,
  'Make a platform with a factory, such as Platform.k3s() or Platform.selfManaged({ clusterIp }).',
);
