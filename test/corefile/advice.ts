import type { Behaviour } from '../../lib/corefile/versions';

/** A fault, the advice that it gets, that advice as an edit, and a query that the edit mends. */
interface Advice {
  title: string;
  /** `; ` stands for a new line. FIRST is the node's resolver, and SECOND another. */
  text: string;
  files?: Record<string, string>;
  rule: string;
  says: string;
  edit: [string, string];
  name: string;
  type?: string;
  /** An address, or the Service that has it. None for an empty answer. */
  wants?: string;
  needs?: Behaviour;
}

const SERVICE = 'web.default.svc.cluster.local.';
const [FIRST, SECOND, OWN] = ['203.0.113.1', '203.0.113.2', '198.51.100.1'];
const NODE = 'forward . /etc/resolv.conf';
const root = (body = 'errors') => `. {; kubernetes cluster.local; ${NODE}; ${body}; }`;
const hosts = (...more) => ['hosts {', `${OWN} x.a.test`, ...more, '}'].join('; ');
const zone = (...lines) => ({
  db: ['$ORIGIN a.test.', '$TTL 60', '@ SOA ns h 1 1 1 1 1', `x A ${OWN}`, ...lines, ''].join('\n'),
});
const template = (head, ...lines) => `template IN ${head} {; ${lines.join('; ')}; }`;
const alias = (target) => `answer "{{ .Name }} 60 IN CNAME ${target}"`;
const before = (text, added): [string, string] => [text, `${added}; ${text}`];
const after = (text, added): [string, string] => [text, `${text}; ${added}`];
const TO_SERVICE = `rewrite name x.a.test ${SERVICE}`;
const WILD = template('ANY a.test', 'match \\.a\\.test\\.$', alias('out.example.'), 'fallthrough');
const EXACT = template('ANY a.test', 'match ^x\\.a\\.test\\.$', alias(SERVICE), 'fallthrough');

export const ADVICE: Advice[] = [
  {
    title: 'a rewrite to a Service, in a block that forwards it',
    text: `${root()}; a.test {; rewrite name suffix .a.test .default.svc.cluster.local answer auto; ${NODE}; }`,
    rule: 'rewrite-target-unserved',
    says: 'Add "kubernetes cluster.local" to this block',
    edit: after('answer auto', 'kubernetes cluster.local'),
    name: 'web.a.test',
    wants: SERVICE,
  },
  {
    title: 'a rewrite to a zone that another block forwards',
    text: `b.test {; forward . SECOND; }; ${root('rewrite name x.a.test x.b.test')}`,
    rule: 'rewrite-target-unserved',
    says: 'Add "forward b.test SECOND" to this block, above any other forward',
    edit: before(NODE, 'forward b.test SECOND'),
    name: 'x.a.test',
    wants: SECOND,
    needs: 'severalForwards',
  },
  {
    title: "a rewrite to another block's hosts",
    text: `a.test {; ${hosts()}; }; b.test {; rewrite name x.b.test x.a.test; }`,
    rule: 'rewrite-target-unserved',
    says: 'Move the rewrite to the server block at line 1, and let that block serve the old name',
    edit: [`a.test {; ${hosts()}; }; b.test {;`, `a.test x.b.test {; ${hosts()};`],
    name: 'x.b.test',
    wants: OWN,
  },
  {
    title: 'a rewrite in a block with nothing else',
    text: 'a.test {; rewrite name x.a.test out.example; }',
    rule: 'rewrite-target-unserved',
    says: `"${NODE}"`,
    edit: after('out.example', NODE),
    name: 'x.a.test',
    wants: FIRST,
  },
  {
    title: 'a rewrite to a Service without "svc"',
    text: root('rewrite name x.a.test web.default.cluster.local'),
    rule: 'rewrite-target-unserved',
    says: 'SERVICE.NAMESPACE.svc.cluster.local',
    edit: ['web.default.cluster.local', SERVICE],
    name: 'x.a.test',
    wants: SERVICE,
  },
  {
    title: 'a rewrite behind one that stops',
    text: root(`rewrite edns0 local set 0xffee a; ${TO_SERVICE}`),
    rule: 'rewrite-stops',
    says: '"rewrite continue" at line 4',
    edit: ['rewrite edns0', 'rewrite continue edns0'],
    name: 'x.a.test',
    wants: SERVICE,
  },
  {
    title: 'a fallthrough to nothing',
    text: `${root()}; a.test {; ${hosts('fallthrough')}; }`,
    rule: 'fallthrough-to-nothing',
    says: `Add "${NODE}" to this block`,
    edit: before('hosts', NODE),
    name: 'y.a.test',
    wants: FIRST,
  },
  {
    title: 'cluster DNS without an upstream',
    text: '. {; kubernetes cluster.local; }',
    rule: 'no-answer',
    says: `Add "${NODE}"`,
    edit: before('kubernetes', NODE),
    name: 'out.example',
    wants: FIRST,
  },
  {
    title: 'a zone file loaded as the root',
    text: root('file /etc/coredns/db'),
    files: zone(),
    rule: 'wrong-origin',
    says: 'Write "file /etc/coredns/db a.test"',
    edit: ['/db', '/db a.test'],
    name: 'out.example',
    wants: FIRST,
  },
  {
    title: 'a zone file without $ORIGIN, loaded as the root',
    text: root('file /etc/coredns/db'),
    files: { db: zone().db.replace(/.*\n/, '') },
    rule: 'wrong-origin',
    says: '"file /etc/coredns/db ZONE"',
    edit: ['/db', '/db a.test'],
    name: 'x.a.test',
    wants: OWN,
  },
  {
    title: 'a relative path',
    text: 'a.test {; file db; }',
    files: zone(),
    rule: 'file-not-mounted',
    says: 'Write "/etc/coredns/db"',
    edit: ['file db', 'file /etc/coredns/db'],
    name: 'x.a.test',
    wants: OWN,
  },
  {
    title: 'a template that keeps every AAAA query',
    text: root(template('AAAA', 'match ^x\\.a\\.test\\.$')),
    rule: 'missing-fallthrough',
    says: 'Add "fallthrough" as its last option',
    edit: after('test\\.$', 'fallthrough'),
    name: 'out.example',
    type: 'AAAA',
  },
  {
    title: 'hosts that keeps every query',
    text: root(hosts()),
    rule: 'missing-fallthrough',
    says: 'Add "fallthrough" as its last option',
    edit: after('x.a.test', 'fallthrough'),
    name: SERVICE,
    wants: SERVICE,
  },
  {
    title: 'hosts that passes only the reverse zones on',
    text: root(hosts('fallthrough in-addr.arpa')),
    rule: 'missing-fallthrough',
    says: 'Remove the zones after its "fallthrough"',
    edit: [' in-addr.arpa', ''],
    name: SERVICE,
    wants: SERVICE,
  },
  {
    title: 'kubernetes without a zone',
    text: `. {; kubernetes; ${NODE}; }`,
    rule: 'missing-fallthrough',
    says: '"kubernetes cluster.local"',
    edit: ['kubernetes', 'kubernetes cluster.local'],
    name: 'out.example',
    wants: FIRST,
  },
  {
    title: "a zone file's CNAME that no block serves",
    text: 'a.test {; file /etc/coredns/db; }',
    files: zone('y CNAME out.example.'),
    rule: 'bare-cname',
    says: 'Add a block that forwards that name',
    edit: before('a.test {', `. {; ${NODE}; }`),
    name: 'y.a.test',
    wants: FIRST,
  },
  {
    title: 'a CNAME into a block that answers nothing',
    text: `. {; log; }; a.test {; ${template('ANY', alias('out.example.'))}; }`,
    rule: 'bare-cname',
    says: 'Add a "forward" to that block',
    edit: after('log', NODE),
    name: 'y.a.test',
    wants: FIRST,
  },
  {
    title: 'a record that kubernetes hides',
    text: `. {; kubernetes k8s.a.test {; ttl 5; }; file /etc/coredns/db a.test; ${NODE}; }`,
    files: zone(`x.k8s A ${OWN}`),
    rule: 'hidden-record',
    says: 'the option "fallthrough k8s.a.test"',
    edit: after('ttl 5', 'fallthrough k8s.a.test'),
    name: 'x.k8s.a.test',
    wants: OWN,
  },
  {
    title: 'a record at the cluster domain itself',
    text: `. {; kubernetes k8s.a.test; file /etc/coredns/db a.test; ${NODE}; }`,
    files: zone(`k8s A ${OWN}`),
    rule: 'hidden-record',
    says: 'move it to "hosts" with "fallthrough"',
    edit: ['file /etc/coredns/db a.test', hosts('fallthrough').replace('x.', 'k8s.')],
    name: 'k8s.a.test',
    wants: OWN,
  },
  {
    title: 'an answer rewrite to another name',
    text: root(`rewrite name regex ^.*\\.a\\.test\\.$ ${SERVICE} answer name .* a.test`),
    rule: 'rewrite-without-answer',
    says: '"answer auto" in place of',
    edit: ['name .* a.test', 'auto'],
    name: 'x.a.test',
    wants: SERVICE,
  },
  {
    title: 'a template that answers for another name',
    text: root(WILD.replace('{{ .Name }}', 'a.test.')),
    rule: 'bad-record',
    says: 'Start the answer with {{ .Name }}',
    edit: ['"a.test.', '"{{ .Name }}'],
    name: 'x.a.test',
    wants: FIRST,
  },
  {
    title: 'an exact template behind a wildcard',
    text: root(`${WILD}; ${EXACT}`),
    rule: 'wildcard-beats-exact',
    says: 'Move it above that template',
    edit: [`${WILD}; ${EXACT}`, `${EXACT}; ${WILD}`],
    name: 'x.a.test',
    wants: SERVICE,
  },
  {
    title: 'a forward behind the catch-all',
    text: root('forward b.test SECOND'),
    rule: 'dead-forward',
    says: 'move this line up',
    edit: [`${NODE}; forward b.test SECOND`, `forward b.test SECOND; ${NODE}`],
    name: 'x.b.test',
    wants: SECOND,
    needs: 'severalForwards',
  },
  {
    title: "an entry for another block's name",
    text: `${root(hosts('fallthrough'))}; a.test {; forward . SECOND; }`,
    rule: 'never-asked',
    says: 'Move it to that block',
    edit: [`${hosts('fallthrough')}; }; a.test {`, `}; a.test {; ${hosts('fallthrough')}`],
    name: 'x.a.test',
    wants: OWN,
  },
  {
    title: 'kubernetes in a block for another zone',
    text: `. {; ${NODE}; }; a.test {; kubernetes cluster.local; forward . SECOND; }`,
    rule: 'cluster-domain-unserved',
    says: 'Add cluster.local',
    edit: ['a.test {', 'a.test cluster.local {'],
    name: SERVICE,
    wants: SERVICE,
  },
];
