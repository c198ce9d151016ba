import { NodeCache, Platform } from 'cluster-dns';
import { address, forward, record, records, rule } from './cases';

const on = (options) => ({
  platform: Platform.selfManaged({ clusterIp: '10.96.0.10', ...options }),
});
const forwarding = (zone, more) => ({ forwards: [forward(zone, more)] });

const k3s = { platform: Platform.k3s() };
const teams = [{ name: 'pay', zones: ['pay.test'] }];
rule('forwarding-loop', {
  fires: [
    [{ upstreams: ['127.0.0.53'] }, 'CoreDNS -> 127.0.0.53 (its own pod, not the node) -> CoreDNS'],
    [{ upstreams: ['10.0.0.2', '[::1]:53'] }, 'Replace ::1'],
    [{ upstreams: ['10.96.0.10'] }, "CoreDNS -> 10.96.0.10 (the cluster's DNS Service) -> CoreDNS"],
    [
      { upstreams: ['10.96.0.10'], nodes: { cache: NodeCache.coreDns() } },
      'Service) -> node cache -> CoreDNS',
    ],
    [{ ...k3s, ...forwarding('a.test', { to: ['10.43.0.10'] }) }, 'set platform.clusterIp'],
    [{ ...k3s, teams, ...forwarding('a.test', { to: ['10.43.0.11'] }) }, '(the team server)'],
    [{ platform: Platform.eksAddon(), upstreams: ['172.20.0.10'] }, 'usual DNS address'],
    [
      { platform: Platform.vcluster(), ...forwarding('a.test', { to: ['127.0.0.1:1053'] }) },
      'own pod',
    ],
    [forwarding('a.test', { to: ['10.96.0.10'] }), 'forwards[0] "a.test"'],
    [{ ...on({ secondaryClusterIp: 'fd00::a' }), upstreams: ['FD00:0::A'] }, 'fd00::a'],
  ],
  quiet: [
    { platform: Platform.rke2({ clusterIp: '10.53.0.10' }), upstreams: ['10.43.0.10'] },
    { upstreams: ['10.96.0.100', '127.0.0.1:5353', '169.254.169.253'] },
    forwarding('a.test', { to: ['10.96.0.10'], remoteZone: 'cluster.local' }),
  ],
});

const rawCorefile = { serverBlocks: '.:5353 {\n  whoami\n}' };
rule('loopback-server', {
  fires: [[{ upstreams: ['127.0.0.1:5353'] }, 'upstreams: 127.0.0.1:5353']],
  quiet: [{ upstreams: ['10.0.0.2:5353'] }, { upstreams: ['127.0.0.1:5353'], rawCorefile }],
});

rule('unusable-server', {
  fires: [
    [{ upstreams: ['0.0.0.0'] }, 'stands for no host'],
    [forwarding('local', { to: ['224.0.0.251:5353'] }), 'multicast'],
    [{ upstreams: ['255.255.255.255'] }, 'broadcast'],
    [{ upstreams: ['fe80::1'] }, 'one link only'],
    [on({ clusterIp: '::' }), 'platform.clusterIp'],
  ],
  quiet: [{ upstreams: ['169.254.169.253', 'fd00:ec2::253'] }],
});

const other = { to: ['10.2.0.53'] };
rule('duplicate-forward', {
  fires: [
    [{ forwards: [forward('a.test'), forward('A.test.', other)] }, 'The other is forwards[0].'],
    [{ forwards: [forward('10.1.0.0/23'), forward('1.1.10.in-addr.arpa', other)] }, 'forwards[1]'],
  ],
  quiet: [{ forwards: [forward('a.test'), forward('a.test'), forward('b.a.test', other)] }],
});

rule('mixed-upstreams', {
  fires: [
    [{ upstreams: ['10.0.0.2', '8.8.8.8'] }, '(10.0.0.2) with public ones (8.8.8.8)'],
    [forwarding('a.test', { to: ['168.63.129.16', '2606:4700::1111'] }), 'a.test: '],
  ],
  quiet: [
    { upstreams: ['1.1.1.1', '8.8.8.8'], ...forwarding('a.test') },
    { upstreams: ['10.0.0.2', '169.254.169.253', '168.63.129.16'] },
  ],
});

const tlsServerName = 'dns.quad9.net';
const overTls = { upstreams: { to: ['tls://9.9.9.9'], tlsServerName } };
rule('tls-without-name', {
  fires: [[{ upstreams: ['tls://9.9.9.9'] }, 'certificate of tls://9.9.9.9']],
  quiet: [overTls],
});

rule('tls-beside-plain', {
  fires: [
    [{ upstreams: { to: ['tls://9.9.9.9', '8.8.8.8'], tlsServerName } }, 'queries to 8.8.8.8'],
    [{ upstreams: { to: ['9.9.9.9:853'], tlsServerName } }, 'queries to 9.9.9.9:853'],
    [{ upstreams: { tlsServerName } }, "the node's resolvers"],
  ],
  quiet: [{ ...overTls, ...forwarding('a.test') }],
});

rule('service-ptr-hidden', {
  fires: [
    [forwarding('10.0.0.0/8'), '10.in-addr.arpa: 10.in-addr.arpa holds'],
    [{ ...on({ secondaryClusterIp: 'fd00::a' }), ...forwarding('fd00::/8') }, 'such as fd00::a'],
  ],
  quiet: [
    { ...forwarding('10.1.0.0/16'), ...records(record('a.test', address, { reverse: true })) },
    { ...forwarding('10.0.0.0/8'), kubernetes: { reverseZones: [] } },
  ],
});

rule('same-address-family', {
  fires: [[on({ secondaryClusterIp: '10.96.0.20' }), 'Give an IPv6 address']],
  quiet: [on({ secondaryClusterIp: 'fd00::a' })],
});

const cache = { serveStale: 60 };
rule('stale-services', {
  fires: [[{ ...on({ coreDnsVersion: '1.9.3' }), cache }, 'CoreDNS 1.9.3 cannot']],
  quiet: [{ ...on({ coreDnsVersion: '1.9.4' }), cache }, on({ coreDnsVersion: '1.8.4' })],
});

rule('long-negative-cache', {
  fires: [
    [{ kubernetes: { ttl: 30 } }, 'invisible for 30 s'],
    // A node cache keeps the denial whatever the central one does.
    [
      { kubernetes: { ttl: 20 }, cache: { maxTtl: 0 }, nodes: { cache: NodeCache.dnsmasq() } },
      'invisible for 20 s',
    ],
  ],
  quiet: [
    { kubernetes: { ttl: 10 }, cache: { maxNegativeTtl: 300 } },
    { kubernetes: { ttl: 20 }, cache: { maxTtl: 0 } },
  ],
});
