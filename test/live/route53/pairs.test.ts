import { adviceFor } from '../../../scripts/generate/life-cycle-table';
import { type Aws, startAws } from '../harness';
import { changePairs, PAIRS } from './pairs';

jest.setTimeout(1_800_000);

let aws: Aws;
beforeAll(async () => {
  aws = await startAws({ waits: false });
  await aws.call('s3', 'create_bucket', { Bucket: 'state' });
  jest.spyOn(console, 'warn').mockImplementation(() => undefined);
});

// Terraform's work grows with the square of a state's size.
const PARTS = [0, 1, 2, 3];
const needsTypeChange = PAIRS.filter(
  ({ from, to }) => adviceFor(from, to) && !adviceFor(from, to, true),
);

test.concurrent.each(PARTS)(
  'each shape becomes each other and always answers, or the plan fails until the steps are taken: part %i',
  (part) =>
    changePairs(
      aws,
      PAIRS.filter((_, index) => index % PARTS.length === part),
    ),
);

test.concurrent('a provider that changes a type in one batch needs one deploy for that', () =>
  changePairs(aws, needsTypeChange, '5.99.1'),
);
