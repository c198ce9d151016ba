import * as table from '../questions';

// The shared question table, with its records published by a team that has `undeclared: 'upstream'`.

export const PUBLIC = ['203.0.113.1'];
export const over = (name, ...zones) => ({ name, zones, undeclared: 'upstream' });

// A zone file has no form for a suffix, so those stay in the layout.
const isTeams = ({ name }) => !/(prod|mirror)\.internal$/.test(name);
export const shopRecords = table.questionProps.records.filter(isTeams);
export const shopProps = {
  ...table.questionProps,
  records: table.questionProps.records.filter((record) => !isTeams(record)),
  teams: [
    over(
      'shop',
      'example.com',
      'corp.example',
      'lab.internal',
      '18.172.in-addr.arpa',
      'd.f.ip6.arpa',
    ),
  ],
};
export const isDangling = ([name]) => /^(dangling|absent)\./.test(name);
export const questions = table.questions.filter((question) => !isDangling(question));
export const undeclared = [
  ['www.example.com', 'A', PUBLIC],
  ['WWW.example.COM', 'AAAA', ['2001:db8:ffff::1']],
  ['apps.example.com', 'A', PUBLIC],
  ['example.com', 'MX', ['5 public.example.net']],
  ['_acme-challenge.apps.example.com', 'TXT', ['token']],
  ['_acme-challenge.shop.apps.example.com', 'CNAME', ['shop.acme.example.net']],
  ['wiki.corp.example', 'A', ['10.1.0.10']],
  ['gone.corp.example', 'A', 'NXDOMAIN'],
];
