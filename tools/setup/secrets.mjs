// `nx secrets [app] [flags of quarterdeck secrets]`
import { becomeQuarterdeck, buildBins } from './bins.mjs';
import { script } from './commands.mjs';

await script(async () => {
  // Not only quarterdeck: it asks an app's own bin which variables are that app's.
  await buildBins();
  await becomeQuarterdeck(['secrets', ...process.argv.slice(2)]);
});
