import { DnsLayout, Target } from 'cluster-dns';
import { captureWarnings, recordsObject } from '../../platforms/synth';
import { inFolder } from '../../support/files';
import { coreDnsWith, startApiServer, startUpstream } from '../harness';
import { platformsOn, servePlatform } from '../platforms/stand-in';

export const current = coreDnsWith('forwardNext', 'the tests of aliases');
export const [PUBLIC, OUTSIDE, WEB] = [['203.0.113.1'], ['198.51.100.1'], ['10.96.7.2']];
export const service = (name) => Target.service({ name, namespace: 'prod' });

const a = (name, data) => ({ name, type: data.includes(':') ? 'AAAA' : 'A', data });
const hundred = (addressOf) => Array.from({ length: 100 }, (_, n) => addressOf(n + 1));
export const OUTSIDE_RECORDS = [
  a('*.example.com', PUBLIC[0]),
  a('*.example.net', OUTSIDE[0]),
  ...hundred((n) => a('many.example.net', `198.51.101.${n}`)),
  ...hundred((n) => a('many.example.net', `2001:db8::${n}`)),
];

/**
 * Sets up a test file's servers: the upstream, a second one behind the forward `corp.example`, and
 * Services. Whatever a test starts with `serve` stops after it.
 */
export function useWorld() {
  const world = { running: [] };
  captureWarnings();
  beforeAll(async () => {
    world.api = await startApiServer();
    world.upstream = await startUpstream({ records: OUTSIDE_RECORDS });
    world.corp = await startUpstream({
      address: '10.1.0.53',
      records: [a('*.corp.example', '10.1.0.1')],
    });
    await world.api.createService({ name: 'web', namespace: 'prod', clusterIP: WEB[0] });
    const externals = { outside: 'lb.example.net', corp: 'wiki.corp.example' };
    for (const [name, externalName] of Object.entries(externals)) {
      await world.api.createExternalNameService({ name, namespace: 'prod', externalName });
    }
  });
  afterEach(async () => {
    await Promise.all(world.running.splice(0).map((each) => each.stop()));
    world.upstream.setRecords(OUTSIDE_RECORDS);
    for (const server of [world.upstream, world.corp]) server.resume();
  });

  /** `published` has each team's records, and `repo` those of an app with no grant. */
  world.serve = async (name, { version = current, published = {}, repo, ...props }) => {
    const platform = platformsOn(version)[name];
    const forwards = [{ zone: 'corp.example', to: ['10.1.0.53'] }];
    const layout = new DnsLayout({ platform, forwards, ...props });
    const configMaps = Object.entries(published).map(([team, records]) =>
      recordsObject({ grant: layout.team(team), records }),
    );
    const keys = repo ? recordsObject({ platform, records: repo }).data : {};
    const files = inFolder('/etc/coredns/custom', keys);
    const served = await servePlatform(world.api, layout, { configMaps, files });
    world.running.push(served);
    return { ...served, layout };
  };
  return world;
}
