// `npm test [-- --skip-nx-cache]`
import { script, workspace } from './commands.mjs';
import { ensureProgram, thisMachine } from './ensure-program.mjs';
import { ensurePackages } from './packages.mjs';
import { programsFor } from './programs.mjs';
import { formatTotal, runTests } from './test-total.mjs';

await script(async () => {
  await ensurePackages(workspace);
  for (const program of programsFor('test')) await ensureProgram(program, thisMachine());
  const total = await runTests(workspace, process.argv.slice(2));
  console.log(formatTotal(total));
  process.exitCode = total.failed > 0 ? 1 : 0;
});
