// `npm run bench [-- name...]` runs benchmarks/<name>.ts, or all of them, on freshly built bins.
// With --write it also puts the figures into the manual.
import fs from 'node:fs';
import path from 'node:path';
import { bundleScripts } from '../build/scripts.mjs';
import { buildBins } from '../setup/bins.mjs';
import { script, SetupError, workspace } from '../setup/commands.mjs';
import { ensureProgram, searchPath, thisMachine } from '../setup/ensure-program.mjs';
import { ensurePackages } from '../setup/packages.mjs';
import { programsFor } from '../setup/programs.mjs';
import startTestRun from '../setup/test-run.mjs';

const PAGE = path.join(workspace, 'docs/reference/benchmarks.md');

await script(async () => {
  const folder = path.join(import.meta.dirname, 'benchmarks');
  const known = fs.readdirSync(folder).map((file) => path.parse(file).name);
  const asked = process.argv.slice(2).filter((word) => word !== '--write');
  const names = asked.length > 0 ? asked : known;
  const unknown = names.find((name) => !known.includes(name));
  if (unknown) throw new SetupError(`There is no benchmark "${unknown}". Choose from: ${known.join(', ')}.`);

  await ensurePackages(workspace);
  const machine = thisMachine();
  for (const program of programsFor('test')) await ensureProgram(program, machine);
  process.env.PATH = searchPath(machine);
  await buildBins();

  const scripts = fs
    .readdirSync(import.meta.dirname, { recursive: true, encoding: 'utf8' })
    .filter((file) => /^(harness|report|benchmarks\/.+|.+\.process)\.ts$/.test(file));
  const load = await bundleScripts(import.meta.dirname, scripts, path.join(workspace, '.nx/bench'));
  process.once('exit', startTestRun());
  process.once('SIGINT', () => process.exit(130));
  const { withCleanUp } = await load('harness.ts');
  const { meetsTargets, sectionOf, withSection } = await load('report.ts');
  for (const name of names) {
    const { default: benchmark, method } = await load(`benchmarks/${name}.ts`);
    const figures = await withCleanUp(benchmark);
    const section = sectionOf(name, method, figures);
    console.log(section);
    if (process.argv.includes('--write'))
      fs.writeFileSync(PAGE, withSection(fs.readFileSync(PAGE, 'utf8'), section));
    if (!meetsTargets(figures)) process.exitCode = 1;
  }
});
