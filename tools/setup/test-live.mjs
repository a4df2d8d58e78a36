// `npm run test:live -- coder` runs a project's *.live.ts files, against the user's own backend.
import path from 'node:path';
import { buildBins } from './bins.mjs';
import { run, script, SetupError, workspace } from './commands.mjs';
import { ensurePackages } from './packages.mjs';

const PROJECTS = new Map([
  ['coder', 'apps/coder-fleet-mcp'],
  ['gemini', 'apps/assistant'],
]);

await script(async () => {
  const names = process.argv.length > 2 ? process.argv.slice(2) : [...PROJECTS.keys()];
  const folders = names.map((name) => {
    const folder = PROJECTS.get(name);
    if (folder) return path.join(workspace, folder);
    throw new SetupError(`There is no live test "${name}". Choose from: ${[...PROJECTS.keys()].join(', ')}.`);
  });
  await ensurePackages(workspace);
  await buildBins();
  const vitest = path.join(workspace, 'node_modules/vitest/vitest.mjs');
  for (const cwd of folders) {
    const { ok } = await run(process.execPath, [vitest, 'run'], {
      cwd,
      env: { ...process.env, QUARTERDECK_LIVE: '1' },
    });
    if (!ok) process.exitCode = 1;
  }
});
