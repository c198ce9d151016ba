import { AssertionError } from 'node:assert';
import { inspect, isDeepStrictEqual } from 'node:util';
import { refuse } from '../base/finding';
import type { ResolveOptions } from '../resolve/options';
import type { Resolution } from '../resolve/resolution';
import type { DnsLayout } from './dns-layout';

const FIELDS = [
  'outcome',
  'addresses',
  'values',
  'service',
  'endpoint',
  'record',
  'finalName',
  'ttl',
] as const;

/** The parts of a `Resolution` to compare. Lists may be in any order. */
export type ExpectedAnswer = Partial<Pick<Resolution, (typeof FIELDS)[number]>>;

/**
 * For tests, under jest or any other runner: throws unless a name resolves as expected. The message has
 * each step of the lookup.
 *
 * @param source - A layout, or a `DnsRecords`
 * @example
 * assertAnswer(dns, 'cart.example.com', { service: { name: 'traefik', namespace: 'ingress' } });
 */
export function assertAnswer(
  source: DnsLayout | { toLayout(): DnsLayout },
  name: string,
  expected: ExpectedAnswer,
  options?: ResolveOptions,
): void {
  const given = Object.keys(Object(expected) as object);
  const fields = FIELDS.filter((field) => given.includes(field));
  if (fields.length === 0 || fields.length < given.length) {
    refuse(
      'invalid-value',
      'expected',
      'this would not compare what it says.',
      `Give one or more of ${FIELDS.join(', ')}.`,
    );
  }
  const found = ('toLayout' in source ? source.toLayout() : source).resolve(name, options);
  const sorted = (value: unknown): unknown =>
    Array.isArray(value) ? [...(value as string[])].sort() : value;
  // Copies, since jest gives a test's objects other prototypes than a package's.
  const plain = (value: unknown): unknown => JSON.parse(JSON.stringify(sorted(value) ?? null));
  const wrong = fields.filter(
    (field) => !isDeepStrictEqual(plain(found[field]), plain(expected[field])),
  );
  if (wrong.length === 0) return;
  const lines = [
    `${name} does not resolve as expected.`,
    ...wrong.map(
      (field) => `  ${field}: expected ${inspect(expected[field])}, got ${inspect(found[field])}`,
    ),
    'The lookup:',
    ...found.steps.map(({ text }) => `  ${text}`),
  ];
  throw new AssertionError({ message: lines.join('\n'), stackStartFn: assertAnswer });
}
