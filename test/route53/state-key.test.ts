import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { folderWith, runCli } from '../cli/run-cli';

test.each([
  ['eks', 'main.ts'],
  ['one-pipeline', 'main.ts'],
  ['self-managed', 'route53.ts'],
])('each project from the template %s has a locked state of its own', async (template, file) => {
  const keyOfNewProject = async () => {
    const cwd = folderWith({});
    await runCli(['init', template, 'dns'], { cwd });
    const program = readFileSync(join(cwd, 'dns', file), 'utf8');
    expect(program).toContain("addOverride('use_lockfile', true)");
    return /key: '(.+\.tfstate)'/.exec(program)[1];
  };
  expect(await keyOfNewProject()).not.toBe(await keyOfNewProject());
});
