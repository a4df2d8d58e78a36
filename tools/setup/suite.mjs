// `node tools/setup/suite.mjs SUITE [name...]` runs the *.SUITE.ts files, which `npm test` leaves out.
import path from 'node:path';
import { buildBins } from './bins.mjs';
import { run, script, SetupError, workspace } from './commands.mjs';
import { ensureProgram, thisMachine } from './ensure-program.mjs';
import { ensurePackages } from './packages.mjs';
import { NODE_24, programsFor } from './programs.mjs';

/** @type {Record<string, Record<string, string>>} each suite's apps, by the name that picks one */
const SUITES = {
  live: { coder: 'coder-fleet-mcp', gemini: 'assistant' },
  install: { routes: 'quarterdeck' },
  conformance: { servers: 'quarterdeck' },
};

await script(async () => {
  const [suite = '', ...names] = process.argv.slice(2);
  const known = SUITES[suite] ?? {};
  const unknown = names.find((name) => !Object.hasOwn(known, name));
  if (unknown)
    throw new SetupError(`There is no test "${unknown}". Choose from: ${Object.keys(known).join(', ')}.`);

  await ensurePackages(workspace);
  const machine = thisMachine();
  // Apart from .tools/bin, where it could stand in for the user's own Node.
  const node24 = path.join(machine.toolsFolder, 'node-24');
  if (suite !== 'live') {
    for (const program of programsFor('start')) await ensureProgram(program, machine);
    await ensureProgram(NODE_24, { ...machine, toolsFolder: node24 });
  }
  await buildBins();
  const vitest = path.join(workspace, 'node_modules/vitest/vitest.mjs');
  for (const [name, app] of Object.entries(known)) {
    if (names.length > 0 && !names.includes(name)) continue;
    const options = {
      cwd: path.join(workspace, 'apps', app),
      env: { ...process.env, QUARTERDECK_SUITE: suite, NODE_24_BIN: path.join(node24, 'bin') },
    };
    if (!(await run(process.execPath, [vitest, 'run'], options)).ok) process.exitCode = 1;
  }
});
