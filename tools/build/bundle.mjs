import fs from 'node:fs';
import path from 'node:path';
import { workspace } from '../setup/commands.mjs';

const dist = path.join(workspace, 'dist');

// Bundled CommonJS packages call `require` for Node's own modules.
const BANNER = `import { createRequire as __createRequire } from 'node:module';
const require = __createRequire(import.meta.url);`;

/** @returns {Map<string, string>} the folder of every project that has a bin, by name */
export function bundledProjects() {
  const folders = ['apps', 'tools'].flatMap((parent) =>
    fs.readdirSync(path.join(workspace, parent)).map((name) => path.join(workspace, parent, name)),
  );
  return new Map(
    folders
      .filter((folder) => fs.existsSync(path.join(folder, 'src/main.ts')))
      .map((folder) => [path.basename(folder), folder]),
  );
}

/** A project's bin has its name, unless that is too common a word for a command. */
export const binName = (/** @type {string} */ project) =>
  project === 'assistant' ? 'quarterdeck-assistant' : project;

/** @param {string} name */
export const binPath = (name) => path.join(dist, `${binName(name)}.mjs`);

/**
 * @param {string} name
 * @returns {{ source: string, types: string } | undefined} its library's entry point, and where the types go
 */
export function libraryOf(name) {
  const folder = bundledProjects().get(name);
  const source = folder && path.join(folder, 'src/library.ts');
  if (!source || !fs.existsSync(source)) return undefined;
  return { source, types: path.join(dist, name, 'library.d.ts') };
}

/**
 * A project becomes dist/NAME.mjs, with what it loads on demand in dist/NAME/.
 * Its src/library.ts, if it has one, becomes dist/NAME/library.mjs.
 * @param {string} name
 * @returns {import('esbuild').BuildOptions}
 */
export function bundleOptions(name) {
  const projects = bundledProjects();
  const folder = projects.get(name);
  if (!folder)
    throw new Error(`No project "${name}" has a bin. Choose from: ${[...projects.keys()].join(', ')}.`);
  const library = libraryOf(name);
  return {
    absWorkingDir: workspace,
    entryPoints: {
      [binName(name)]: path.join(folder, 'src/main.ts'),
      ...(library ? { [`${name}/library`]: library.source } : {}),
    },
    outdir: dist,
    outExtension: { '.js': '.mjs' },
    chunkNames: `${binName(name)}/[name]-[hash]`,
    tsconfig: path.join(workspace, 'tsconfig.base.json'),
    // pg and ws do without their native helpers. SQLite is imported by a computed name, and so stays outside.
    external: ['pg-native', 'bufferutil', 'utf-8-validate'],
    bundle: true,
    splitting: true,
    platform: 'node',
    format: 'esm',
    target: 'node20',
    mainFields: ['module', 'main'],
    // Less text to parse at start; names stay, so that logged stack traces can be read.
    minifyWhitespace: true,
    minifySyntax: true,
    banner: { js: BANNER },
    logLevel: 'warning',
  };
}

/** @param {string} name */
export const chunkFolder = (name) => path.join(dist, binName(name));
