// npm runs this before it packs, and in the clone from which it installs a git address.
import fs from 'node:fs';
import path from 'node:path';
import { buildBins } from './bins.mjs';
import { run, script, SetupError, workspace } from './commands.mjs';

const { env } = process;

/** For a global install npm 11 links the package's place to its temporary clone, unpacks there, and deletes the clone. */
function unlinkGlobalPlace() {
  if (env.npm_config_global !== 'true' || !path.basename(workspace).startsWith('git-clone')) return;
  const place = path.join(env.npm_config_global_prefix ?? '', 'lib/node_modules/quarterdeck');
  const isLink = fs.lstatSync(place, { throwIfNoEntry: false })?.isSymbolicLink();
  if (!isLink || path.resolve(path.dirname(place), fs.readlinkSync(place)) !== workspace) return;
  fs.unlinkSync(place);
  fs.mkdirSync(place);
}

await script(async () => {
  // A global install gives the clone no development packages.
  if (!fs.existsSync(path.join(workspace, 'node_modules/esbuild'))) {
    const { ok } = await run(
      'npm',
      ['ci', '--global=false', `--prefix=${workspace}`, '--include=dev', '--ignore-scripts'],
      { capture: true },
    );
    if (!ok) throw new SetupError('The packages that the build needs could not be installed.');
  }
  await buildBins();
  unlinkGlobalPlace();
});
