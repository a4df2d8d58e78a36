// `npm start [-- flags of quarterdeck up]`
import { becomeQuarterdeck, buildBins } from './bins.mjs';
import { say, script, SetupError, workspace } from './commands.mjs';
import { ensureProgram, searchPath, thisMachine } from './ensure-program.mjs';
import { ensurePackages } from './packages.mjs';
import { programsFor } from './programs.mjs';

await script(async () => {
  await ensurePackages(workspace);
  const machine = thisMachine();
  for (const program of programsFor('start')) {
    await ensureProgram(program, machine).catch((error) => {
      if (!(error instanceof SetupError)) throw error;
      say(`${error.message}\nStarting without ${program.name}.`);
    });
  }
  process.env.PATH = searchPath(machine);
  await buildBins();
  await becomeQuarterdeck(['up', ...process.argv.slice(2)]);
});
