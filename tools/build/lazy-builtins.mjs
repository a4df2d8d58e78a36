import { createRequire } from 'node:module';

const require = createRequire(import.meta.url);

/**
 * Has our own imports of these load at first use. Each costs a start 3 to 6 ms, and listing tools needs
 * little of them: an import of fs alone reads `fs.promises`, and so loads that too.
 * @type {import('esbuild').Plugin}
 */
export const lazyBuiltins = {
  name: 'lazy-builtins',
  setup(build) {
    // The MCP SDK imports this one, and importing it opens every stream and report that `process` offers.
    build.onResolve({ filter: /^node:process$/ }, ({ path, kind }) =>
      kind === 'import-statement' ? { path, namespace: 'global' } : undefined,
    );
    build.onLoad({ filter: /./, namespace: 'global' }, () => ({ contents: 'module.exports = process;' }));
    build.onResolve(
      { filter: /^node:(crypto|fs|fs\/promises|worker_threads)$/ },
      ({ path, kind, importer }) =>
        kind === 'import-statement' && !importer.includes('node_modules')
          ? { path, namespace: 'lazy' }
          : undefined,
    );
    build.onLoad({ filter: /./, namespace: 'lazy' }, ({ path }) => ({
      contents: `let loaded;
        for (const key of ${JSON.stringify(Object.keys(require(path)))})
          Object.defineProperty(exports, key, { enumerable: true, get: () => (loaded ??= require('${path}'))[key] });`,
    }));
  },
};
