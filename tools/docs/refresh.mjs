// `npm run refresh [-- --check] [--docs-only] [--no-build]`
import { refreshRegistryFiles } from '../registry/server-json.mjs';
import { buildBins } from '../setup/bins.mjs';
import { say, script, SetupError, workspace } from '../setup/commands.mjs';
import { ensurePackages } from '../setup/packages.mjs';
import { refreshExamples } from './examples.mjs';
import { refreshReference, refreshSnapshots } from './generated.mjs';
import { brokenLinks } from './links.mjs';

const FLAGS = ['--check', '--docs-only', '--no-build'];

await script(async () => {
  const flags = process.argv.slice(2);
  const unknown = flags.find((flag) => !FLAGS.includes(flag));
  if (unknown) throw new SetupError(`Unknown argument ${unknown}. Accepted: ${FLAGS.join(', ')}.`);
  const check = flags.includes('--check');

  await ensurePackages(workspace);
  if (!flags.includes('--no-build')) await buildBins();
  const failedSuites = flags.includes('--docs-only') ? [] : await refreshSnapshots(workspace, { check });
  const pages = [
    ...(await refreshReference(workspace, { check })),
    ...(await refreshExamples(workspace, { check })),
    ...(await refreshRegistryFiles(workspace, { check })),
  ];

  const problems = failedSuites.map((app) => `The contract suite of ${app} failed, see above.`);
  for (const page of pages) {
    if (check) problems.push(`${page} is out of date. Run \`npm run refresh\`.`);
    else say(`Refreshed ${page}`);
  }
  problems.push(...brokenLinks(workspace));
  if (problems.length > 0) throw new SetupError(problems.join('\n'));
  say('Up to date.');
});
