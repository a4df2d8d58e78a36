import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { workspace } from '../setup/commands.mjs';
import { sandbox } from './sandbox.mjs';

test('ESLint enforces the boundaries even where Nx has never run', { timeout: 180_000 }, () => {
  const eslint = `${workspace}/node_modules/.bin/eslint`;
  const { stdout, status } = spawnSync(eslint, ['--stdin', '--stdin-filename=tools/test/trespass.mjs'], {
    cwd: workspace,
    input: "import '../../apps/todo-mcp/src/main.ts';\n",
    encoding: 'utf8',
    env: { PATH: process.env.PATH, NX_WORKSPACE_DATA_DIRECTORY: sandbox().root },
  });
  expect(stdout).toMatch(/1:1 +error .*@nx\/enforce-module-boundaries/);
  expect(status).toBe(1);
});
