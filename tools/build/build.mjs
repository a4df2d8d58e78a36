// Usage: node tools/build/build.mjs [project...]   With no name it builds every bin and the page.
import path from 'node:path';
import { build } from 'esbuild';
import { workspace } from '../setup/commands.mjs';
import { bundledProjects, chunkFolder, libraryOf } from './bundle.mjs';
import { writeDeclarations } from './declarations.mjs';
import { licencesOf } from './licences.mjs';
import { buildPage, PAGE } from './page.mjs';
import { publish } from './publish.mjs';
import { withOneStartChunk } from './start-chunk.mjs';
import { viewOptions } from './views.mjs';

// esbuild's own process would spend a sixth of its time collecting garbage.
process.env.GOGC ??= '400';

const requested = process.argv.slice(2);
for (const name of requested.length > 0 ? requested : [...bundledProjects().keys(), PAGE]) {
  if (name === PAGE) {
    await buildPage();
    continue;
  }
  const results = await Promise.all(
    [await withOneStartChunk(name), ...viewOptions(name)].map((options) =>
      build({ ...options, write: false, metafile: true }),
    ),
  );
  const licences = {
    path: path.join(chunkFolder(name), 'LICENSES.md'),
    text: licencesOf(
      workspace,
      results.flatMap(({ metafile }) => Object.keys(metafile.inputs)),
    ),
  };
  publish([...results.flatMap(({ outputFiles }) => outputFiles), licences], chunkFolder(name));
  const library = libraryOf(name);
  if (library) writeDeclarations(library.source, library.types);
}
