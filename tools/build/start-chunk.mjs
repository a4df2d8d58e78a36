import fs from 'node:fs';
import path from 'node:path';
import { build } from 'esbuild';
import { workspace } from '../setup/commands.mjs';
import { bundleOptions } from './bundle.mjs';

/**
 * esbuild makes a chunk for each set of lazy entry points that share a module, which cuts what a server loads at
 * its start into dozens of files. If each of our lazy entry points also imports the server's definition, which is
 * loaded by then, that code stays in one chunk.
 * @param {string} name a project that has a bin. Any but a server keeps its options.
 * @returns {Promise<import('esbuild').BuildOptions>}
 */
export async function withOneStartChunk(name) {
  const options = bundleOptions(name);
  if (!name.endsWith('-mcp')) return options;
  const definition = path.join(workspace, 'apps', name, 'src/server.ts');
  // Only our own imports matter here, and the packages are most of the work.
  const { metafile } = await build({ ...options, packages: 'external', write: false, metafile: true });
  const atStart = new Set([path.relative(workspace, definition)]);
  for (const file of atStart)
    for (const each of metafile.inputs[file]?.imports ?? [])
      if (each.kind !== 'dynamic-import') atStart.add(each.path);
  const lazy = new Set(
    Object.values(metafile.inputs)
      .flatMap(({ imports }) => imports)
      .filter(
        ({ kind, path: file, external }) => kind === 'dynamic-import' && !external && !atStart.has(file),
      )
      .map((each) => path.join(workspace, each.path)),
  );
  /** @type {import('esbuild').Plugin} */
  const plugin = {
    name: 'one-start-chunk',
    setup: (bundler) =>
      bundler.onLoad({ filter: /\.ts$/ }, ({ path: file }) =>
        lazy.has(file)
          ? {
              loader: 'ts',
              contents: `${fs.readFileSync(file, 'utf8')}\nimport ${JSON.stringify(definition)};`,
            }
          : undefined,
      ),
  };
  return { ...options, plugins: [...(options.plugins ?? []), plugin] };
}
