import { isWithin } from './name';

/**
 * Zones that the internet never has, and the reverse zones of private addresses.
 * @see https://www.iana.org/assignments/special-use-domain-names
 */
const PRIVATE_USE = [
  ...['internal', 'home.arpa', 'local', 'localhost', 'test', 'example', 'invalid'],
  ...['10', '168.192', ...Array.from({ length: 16 }, (_, n) => `${16 + n}.172`)].map(
    (start) => `${start}.in-addr.arpa`,
  ),
  'd.f.ip6.arpa',
];

export function isForPrivateUse(zone: string): boolean {
  return PRIVATE_USE.some((each) => isWithin(zone, each));
}
