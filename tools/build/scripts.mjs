import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { workspace } from '../setup/commands.mjs';

/**
 * Makes TypeScript files ready to import, since Node 20 runs none.
 * @param {string} folder
 * @param {string[]} files paths from that folder
 * @param {string} outdir inside the checkout, where the bundles find its packages
 */
export async function bundleScripts(folder, files, outdir) {
  const { build } = await import('esbuild');
  const nameOf = (/** @type {string} */ file) => file.slice(0, -'.ts'.length);
  await build({
    absWorkingDir: folder,
    entryPoints: files.map((file) => ({ in: file, out: nameOf(file) })),
    outdir,
    outExtension: { '.js': '.mjs' },
    tsconfig: path.join(workspace, 'tsconfig.base.json'),
    bundle: true,
    packages: 'external',
    platform: 'node',
    format: 'esm',
  });
  return (/** @type {string} */ file) => import(pathToFileURL(path.join(outdir, `${nameOf(file)}.mjs`)).href);
}
