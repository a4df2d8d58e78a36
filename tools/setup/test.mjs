// `npm test [-- flags of nx run-many]`, and with --full `npm run test:full [-- --slow-only]`
import { buildProjects } from './bins.mjs';
import { script, workspace } from './commands.mjs';
import { ensureProgram, thisMachine } from './ensure-program.mjs';
import { compilePackages, installPackages } from './packages.mjs';
import { programsFor } from './programs.mjs';
import { runSlowSuites } from './slow-suites.mjs';
import startTestRun from './test-run.mjs';
import { addUp, formatTotal, runProjects } from './test-total.mjs';

const OWN_FLAGS = ['--full', '--slow-only'];

async function installPrograms() {
  for (const program of programsFor('test')) await ensureProgram(program, thisMachine());
}

/** @param {string[]} flags */
async function runTests(flags) {
  const nxFlags = flags.filter((flag) => !OWN_FLAGS.includes(flag));
  const { reports, ok } = flags.includes('--slow-only')
    ? { reports: [], ok: true }
    : await runProjects(workspace, nxFlags);
  if (!flags.includes('--full')) return addUp(reports, ok);

  await buildProjects(workspace);
  const skipCache = flags.includes('--skip-nx-cache');
  return addUp([...reports, ...(await runSlowSuites(workspace, thisMachine(), { skipCache }))], ok);
}

await script(async () => {
  await installPackages(workspace);
  // Settled first, so that a failure of one does not leave the other running.
  for (const outcome of await Promise.allSettled([compilePackages(workspace), installPrograms()])) {
    if (outcome.status === 'rejected') throw outcome.reason;
  }

  const endTestRun = startTestRun();
  const total = await runTests(process.argv.slice(2)).finally(endTestRun);
  console.log(formatTotal(total));
  process.exitCode = total.failed > 0 ? 1 : 0;
});
