import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { run, SetupError, workspace } from './commands.mjs';

/** Bundles every bin, in a process of its own because esbuild may have been installed only just now. */
export async function buildBins(root = workspace) {
  await build(process.execPath, [path.join(root, 'tools/build/build.mjs')]);
}

/** The same through Nx, which takes from its cache what the tests have built already. */
export async function buildProjects(root = workspace) {
  await build(path.join(root, 'node_modules/.bin/nx'), ['run-many', '-t', 'build', '--output-style=static']);
}

/** @param {string} command @param {string[]} args */
async function build(command, args) {
  const { ok } = await run(command, args);
  if (!ok) throw new SetupError('The build failed. Repair the errors above and run this again.');
}

/**
 * Becomes `quarterdeck`. In this very process it owns the terminal, the signals and the exit status,
 * and there is no wrapper whose death could orphan it.
 * @param {string[]} args
 */
export async function becomeQuarterdeck(args, root = workspace) {
  const bin = path.join(root, 'dist/quarterdeck.mjs');
  process.argv = [process.execPath, bin, ...args];
  await import(pathToFileURL(bin).href);
}
