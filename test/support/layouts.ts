import { DnsLayout, NodeCache, Platform, Target } from 'cluster-dns';
import fc from 'fast-check';
import { attempt } from './findings';

// Generators of layouts. Names come from a small pool, so that records, forwards and team zones
// often nest, collide and point at each other.

/** Set FC_SEED and FC_SCALE to search further than CI does. */
export const SEED = Number(process.env.FC_SEED ?? 20260101);
export const runs = (count) => ({
  seed: SEED,
  numRuns: Math.ceil(count * Number(process.env.FC_SCALE ?? 1)),
});

export const ZONES = ['example.com', 'corp.example', 'internal'];
export const LABELS = ['a', 'b', 'apps', 'x-1'];
export const SERVICES = [
  { name: 'web', namespace: 'prod' },
  { name: 'traefik', namespace: 'ingress' },
];

const one = fc.constantFrom;
const rarely = (arbitrary, usual) => fc.oneof({ arbitrary: usual, weight: 5 }, arbitrary);
const some = (item, maxLength, minLength = 0) =>
  fc.array(item, { minLength, maxLength, size: 'max' });
const optional = (fields, requiredKeys = []) =>
  fc.record(fields, { requiredKeys, noNullPrototype: true });

const nameOfDepth = (least, most) =>
  fc
    .tuple(some(one(...LABELS), most, least), one(...ZONES))
    .map(([labels, zone]) => [...labels, zone].join('.'));

/** A name in or beneath one of the zones, for records and for questions. */
export const anyName = nameOfDepth(0, 3);
const zoneName = nameOfDepth(1, 2);

export const SYNTAX = [
  ...['"', '\\', '\\"', '{', '}', '\n}\n', '#', ';', '(', ')', ' ', '\t', '\r\n', '\0', 'é', '😀'],
  ...['{$HOME}', '{%PATH%}', '{{ .Name }}', '${var.x}', '$${x}', '%{if x}', '%%{', '$(id)', '`'],
  ...["'", '\n$INCLUDE /etc/passwd', '\nimport x', '\\065', '@', '*'],
];

/** Text that is full of what means something to one of the formats it passes through. */
export const awkwardText = fc
  .array(fc.oneof(one(...SYNTAX), fc.string({ maxLength: 3 }), fc.constant('k'.repeat(120))), {
    maxLength: 8,
  })
  .map((parts) => parts.join(''));

const addresses = some(
  one('192.0.2.1', '192.0.2.2', '172.18.0.1', '2001:db8::1', 'fd00::2'),
  3,
  1,
).map(Target.addresses);
const hostname = fc.oneof(anyName, one('lb.example.net', 'v4.example.net')).map(Target.hostname);
const service = one(...SERVICES).map(Target.service);
const suffix = fc
  .oneof(anyName, one('prod.svc.cluster.local', 'svc.cluster.local', 'example.net'))
  .map(Target.suffix);
const otherData = fc.oneof(
  awkwardText.map(Target.text),
  one('mx.example.net', '.').map((host) => Target.mx({ host })),
  fc.nat(65535).map((port) => Target.srv({ host: 'lb.example.net', port })),
  awkwardText.map((text) => Target.caa({ tag: 'issue', value: [...text].slice(0, 50).join('') })),
);
const targets = (...main) =>
  rarely(
    some(otherData, 2, 1),
    fc
      .tuple(fc.oneof(...main), rarely(some(otherData, 2), fc.constant([])))
      .map(([first, rest]) => [first, ...rest]),
  );

const ttl = one(0, 1, 10, 604_800);

/** A record with a `cluster` view alone. */
export const clusterRecord = fc.oneof(
  optional({ name: anyName, cluster: targets(addresses, hostname, service), ttl }, [
    'name',
    'cluster',
  ]),
  optional(
    {
      name: nameOfDepth(0, 2).map((name) => `*.${name}`),
      cluster: targets(addresses, hostname, service, suffix),
      ttl,
    },
    ['name', 'cluster'],
  ),
  fc.record({ name: anyName, cluster: addresses, reverse: fc.boolean() }),
);

const route53Targets = targets(
  fc.constant(Target.endpoint('ingress')),
  one('93.184.216.34', '2606:2800::1').map(Target.addresses),
  fc.constant(Target.hostname('lb.example.net')),
);
const route53Record = optional(
  {
    name: fc
      .tuple(one('', '*.'), some(one(...LABELS), 2))
      .map(([star, labels]) => star + [...labels, 'example.com'].join('.')),
    public: route53Targets,
    private: route53Targets,
  },
  ['name', 'public'],
);

const plainServers = some(one('10.1.0.53', '10.1.0.54:5353', '[fd00::53]:5353', 'fd00::53'), 3, 1);
const forwarding = {
  policy: one('random', 'round_robin', 'sequential'),
  forceTcp: fc.boolean(),
  maxConcurrent: one(1, 1000, 1_000_000),
};
const overTls = fc.constant({ to: ['tls://10.1.0.53'], tlsServerName: 'dns.example.net' });
const forwarder = rarely(overTls, optional({ to: plainServers, ...forwarding }, ['to']));
const forward = fc
  .tuple(
    forwarder,
    rarely(one('10.1.0.0/16', '172.18.0.0/23', 'fd00::/15', '10.0.0.0/8', 'local'), zoneName),
    rarely(one('cluster.local', 'example.net'), fc.constant(undefined)),
  )
  .map(([servers, zone, remoteZone]) => ({ zone, ...servers, remoteZone }));

const team = fc.record({
  name: one('payments', 'shop', 'ml-2'),
  zones: some(zoneName, 2, 1),
  undeclared: fc.constant('nxdomain'),
});

/** The props that change how names are served, but not what they mean. */
const settings = {
  name: one('prod', 'a', 'x'.repeat(40)),
  upstreams: forwarder,
  ttl,
  cache: optional({ maxTtl: ttl, maxNegativeTtl: ttl, size: one(1024, 20_000), serveStale: ttl }),
  kubernetes: optional({
    ttl: one(0, 4, 3600),
    podNames: one('insecure', 'verified', 'disabled'),
    reverseZones: some(one('10.96.0.0/12', 'ip6.arpa', 'in-addr.arpa'), 2),
  }),
  queryLog: one('none', 'failures', 'all'),
  clusterDomain: rarely(one('k8s.corp.example', 'k8s.a.internal'), fc.constant('cluster.local')),
  pods: optional({ ndots: fc.nat(5), searches: some(zoneName, 1) }),
  nodes: optional({
    hostsFile: some(one(...SERVICES), 2),
    cache: one(NodeCache.dnsmasq(), NodeCache.dnsmasq({ localCoreDns: true }), NodeCache.coreDns()),
  }),
  rawCorefile: optional({
    rootBlock: one('rewrite name raw.example.org web.prod.svc.cluster.local', 'bufsize 1232 # }'),
    serverBlocks: one('raw.test {\n  whoami\n}', 'a.internal {\n  whoami\n}'),
  }),
};

/** Each platform, with its usual address. */
export function platforms(options = {}) {
  return Object.keys(Platform).map((kind) =>
    Platform[kind]({ clusterIp: '10.96.0.10', ...options }),
  );
}

export interface LayoutChoices {
  /** @default - any platform, with a current CoreDNS or an unknown one */
  readonly platform?: Platform;
  /** Whether upstreams, caches, nodes, pods and raw text vary too. @default true */
  readonly withSettings?: boolean;
  /** @default true */
  readonly withRoute53?: boolean;
}

/** Well-formed props, which the rules may well refuse. */
export function layoutProps({
  platform,
  withSettings = true,
  withRoute53 = true,
}: LayoutChoices = {}) {
  const record = withRoute53
    ? fc.oneof({ arbitrary: clusterRecord, weight: 2 }, route53Record)
    : clusterRecord;
  const zones = withRoute53 ? { public: ['example.com'], private: ['example.com'] } : {};
  return optional(
    {
      platform: platform
        ? fc.constant(platform)
        : one(...['unknown', '1.14.7'].flatMap((coreDnsVersion) => platforms({ coreDnsVersion }))),
      zones: fc.constant(zones),
      records: some(record, 24),
      forwards: some(forward, 3),
      teams: some(team, 2),
      ...(withSettings && settings),
    },
    ['platform', 'zones', 'records', 'forwards', 'teams'],
  );
}

/** Props that the rules accept: what they refuse is taken out, part by part. */
export function acceptedProps(choices: LayoutChoices = {}) {
  return layoutProps(choices)
    .map(withoutRefusedParts)
    .filter((props) => props !== undefined);
}

function withoutRefusedParts(props) {
  for (let round = 0; round < 10; round++) {
    const result = attempt(props);
    if (result instanceof DnsLayout) return props;
    props = { ...props };
    const places = new Set(result.findings.map(({ subject }) => /^\w*(\[\d+\])?/.exec(subject)[0]));
    for (const [key, value] of Object.entries(props)) {
      if (Array.isArray(value)) {
        props[key] = value.filter(
          (_, index) => !places.has(key) && !places.has(`${key}[${index}]`),
        );
      } else if (places.has(key) && key !== 'platform') {
        delete props[key];
      }
    }
  }
  return undefined;
}
