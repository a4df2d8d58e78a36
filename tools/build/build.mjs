// Usage: node tools/build/build.mjs [project...]   With no name it builds every bin.
import { build } from 'esbuild';
import { bundledProjects, bundleOptions, removeChunks } from './bundle.mjs';

const requested = process.argv.slice(2);
for (const name of requested.length > 0 ? requested : bundledProjects().keys()) {
  const options = bundleOptions(name);
  removeChunks(name);
  await build(options);
}
