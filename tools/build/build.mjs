// Usage: node tools/build/build.mjs [project...]   With no name it builds every bin.
import { build } from 'esbuild';
import { bundledProjects, bundleOptions, libraryOf, removeChunks } from './bundle.mjs';
import { writeDeclarations } from './declarations.mjs';

const requested = process.argv.slice(2);
for (const name of requested.length > 0 ? requested : bundledProjects().keys()) {
  const options = bundleOptions(name);
  removeChunks(name);
  await build(options);
  const library = libraryOf(name);
  if (library) writeDeclarations(library.source, library.types);
}
