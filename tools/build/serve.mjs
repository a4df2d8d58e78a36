// `nx serve <app> [flags of the app]`: serves HTTP and restarts on change.
import { script, SetupError, STOP_SIGNALS } from '../setup/commands.mjs';
import { searchPath, thisMachine } from '../setup/ensure-program.mjs';
import { binPath, bundledProjects, bundleOptions } from './bundle.mjs';
import { viewOptions } from './views.mjs';
import { watchAndRun } from './watch.mjs';

await script(async () => {
  const [app = '', ...flags] = process.argv.slice(2);
  const projects = [...bundledProjects().keys()];
  if (!projects.includes(app)) throw new SetupError(`Name the app to serve: ${projects.join(', ')}.`);

  process.env.PATH = searchPath(thisMachine());
  const runsAllBins = app === 'quarterdeck';
  const bundles = (runsAllBins ? projects : [app]).flatMap((name) => [
    bundleOptions(name),
    ...viewOptions(name),
  ]);
  const stop = await watchAndRun(bundles, [binPath(app), runsAllBins ? 'up' : '--http', ...flags]);
  for (const signal of STOP_SIGNALS) process.on(signal, () => void stop());
});
