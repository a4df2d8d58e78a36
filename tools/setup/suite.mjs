// `node tools/setup/suite.mjs SUITE [name...]` runs the *.SUITE.ts files, whatever is cached.
import { buildBins } from './bins.mjs';
import { script, SetupError, workspace } from './commands.mjs';
import { thisMachine } from './ensure-program.mjs';
import { ensurePackages } from './packages.mjs';
import { filesOfSuite, prepareSuite, runSuiteFile, SUITES } from './suites.mjs';

await script(async () => {
  const [name = '', ...names] = process.argv.slice(2);
  const suite = SUITES[name];
  if (!suite)
    throw new SetupError(`There is no suite "${name}". Choose from: ${Object.keys(SUITES).join(', ')}.`);
  const files = filesOfSuite(workspace, name, names);

  await ensurePackages(workspace);
  const env = await prepareSuite(workspace, suite, thisMachine());
  await buildBins();
  for (const file of files) {
    const report = await runSuiteFile(workspace, name, file, env);
    if (report?.exitCode !== 0) process.exitCode = 1;
  }
});
