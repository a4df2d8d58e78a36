// Usage: node tools/build/build.mjs [project...]   With no name it builds every bin and the page.
import path from 'node:path';
import { build } from 'esbuild';
import { workspace } from '../setup/commands.mjs';
import { bundledProjects, bundleOptions, chunkFolder, libraryOf } from './bundle.mjs';
import { writeDeclarations } from './declarations.mjs';
import { licencesOf } from './licences.mjs';
import { buildPage, PAGE } from './page.mjs';
import { publish } from './publish.mjs';

const requested = process.argv.slice(2);
for (const name of requested.length > 0 ? requested : [...bundledProjects().keys(), PAGE]) {
  if (name === PAGE) {
    await buildPage();
    continue;
  }
  const { outputFiles, metafile } = await build({ ...bundleOptions(name), write: false, metafile: true });
  const licences = {
    path: path.join(chunkFolder(name), 'LICENSES.md'),
    text: licencesOf(workspace, Object.keys(metafile.inputs)),
  };
  publish([...outputFiles, licences], chunkFolder(name));
  const library = libraryOf(name);
  if (library) writeDeclarations(library.source, library.types);
}
