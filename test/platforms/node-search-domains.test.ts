import { DnsLayout, Platform, Target } from 'cluster-dns';
import { captureWarnings, recordsObject, rulesOf } from './synth';

const printed = captureWarnings();

const eks = Platform.eksAddon({ clusterIp: '10.100.0.10' });
const granting = (platform, zone) =>
  new DnsLayout({ platform, teams: [{ name: 'shop', zones: [zone], undeclared: 'nxdomain' }] });
const subjectsOf = ({ warnings }) =>
  warnings.filter(({ rule }) => rule === 'team-owns-search-domain').map(({ subject }) => subject);

test.each([
  ['internal', eks, ['REGION.compute.internal', 'ec2.internal']],
  ['ec2.internal', eks, ['ec2.internal']],
  ['eu-west-1.compute.internal', eks, ['eu-west-1.compute.internal']],
  ['cloudapp.net', Platform.aks(), ['ID.REGION.internal.cloudapp.net', 'internal.cloudapp.net']],
  ['ec2.internal', Platform.k3s(), ['ec2.internal']],
  ['shop.internal', eks, []],
  ['internal', Platform.aks(), []],
])(
  "the layout's owner hears whether the team zone %s holds a search domain of nodes (%#)",
  (zone, platform, domains) => {
    expect(subjectsOf(granting(platform, zone)).sort()).toEqual(domains);
  },
);

describe("a team's wildcard", () => {
  const publish = (zone) => () =>
    recordsObject({
      grant: granting(eks, zone).team('shop'),
      records: [{ name: `*.${zone}`, cluster: Target.addresses('192.0.2.1') }],
    });

  test("is refused on a cloud's own domain for nodes", () => {
    expect(rulesOf(publish('ec2.internal'))).toContain('wildcard-captures-search');
  });

  test('gets a warning above one, since a grant does not name the platform', () => {
    publish('internal')();
    expect(printed).toContainEqual(expect.stringContaining('[wildcard-over-node-search]'));
  });
});
