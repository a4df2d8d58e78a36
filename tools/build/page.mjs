import path from 'node:path';
import { workspace } from '../setup/commands.mjs';

export const PAGE = 'assistant-web';

/** Builds the assistant's page into dist/assistant-web. */
export async function buildPage() {
  const { build } = await import('vite');
  // Vitest and other callers set NODE_ENV, which would bundle React's slow development build.
  process.env.NODE_ENV = 'production';
  await build({
    root: path.join(workspace, 'apps', PAGE),
    configFile: false,
    envDir: false,
    logLevel: 'warn',
    resolve: { tsconfigPaths: true },
    build: {
      outDir: path.join(workspace, 'dist', PAGE),
      emptyOutDir: true,
      license: { fileName: 'LICENSES.md' },
      // The page is loaded once and kept open, so it is not split.
      chunkSizeWarningLimit: 1000,
      // A library's "use client" means nothing without server rendering.
      rolldownOptions: {
        onwarn: (warning, warn) => warning.code === 'MODULE_LEVEL_DIRECTIVE' || warn(warning),
      },
    },
  });
}
