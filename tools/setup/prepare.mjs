// npm runs this before it packs, and in the clone from which it installs a git address.
import fs from 'node:fs';
import path from 'node:path';
import { buildBins } from './bins.mjs';
import { installBuildPackages, npmIn } from './build-packages.mjs';
import { script, workspace } from './commands.mjs';
import { markUncompiled } from './packages.mjs';
import { readJsonIfValid } from './read-json.mjs';

const { env } = process;
const isNpmsClone = path.basename(workspace).startsWith('git-clone');
const has = (/** @type {string} */ name) => fs.existsSync(path.join(workspace, name));

/**
 * For a global install npm 11 replaces the package's place, and the dependencies already in it, with a
 * link to its temporary clone. It would then unpack into the clone and delete it.
 */
async function restoreGlobalPlace() {
  if (env.npm_config_global !== 'true' || !isNpmsClone) return;
  const place = path.join(env.npm_config_global_prefix ?? '', 'lib/node_modules/quarterdeck');
  const isLink = fs.lstatSync(place, { throwIfNoEntry: false })?.isSymbolicLink();
  if (!isLink || path.resolve(path.dirname(place), fs.readlinkSync(place)) !== workspace) return;
  fs.unlinkSync(place);
  fs.mkdirSync(place);
  const { optionalDependencies } = readJsonIfValid(path.join(workspace, 'package.json'));
  const packages = Object.entries(optionalDependencies).map(([name, version]) => `${name}@${version}`);
  await npmIn(
    place,
    'install',
    '--no-save',
    '--save-optional',
    '--no-package-lock',
    '--prefer-offline',
    ...packages,
  );
}

/** A fresh clone has no development packages, and a global install gives it none. */
async function installPackages() {
  if (isNpmsClone) return installBuildPackages(workspace);
  await npmIn(workspace, 'ci', '--include=dev');
  markUncompiled(workspace);
}

await script(async () => {
  // In its clone npm runs this twice: after it has installed there, and again before it packs.
  if (!(isNpmsClone && has('dist'))) {
    if (!has('node_modules/esbuild')) await installPackages();
    await buildBins();
  }
  await restoreGlobalPlace();
});
