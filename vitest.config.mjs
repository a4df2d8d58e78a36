// One config for every project: Vitest finds it from the project's folder, which becomes the root.
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { defineConfig } from 'vitest/config';

const workspace = import.meta.dirname;
const project = path.basename(process.cwd());
const { paths } = JSON.parse(
  readFileSync(path.join(workspace, 'tsconfig.base.json'), 'utf8'),
).compilerOptions;

export default defineConfig({
  root: process.cwd(),
  cacheDir: path.join(workspace, '.nx/vite', project),
  resolve: {
    // Tests are in no tsconfig, so Vite's own reading of `paths` would miss them.
    alias: Object.entries(paths).map(([name, [file]]) => ({
      find: new RegExp(`^${name}$`),
      replacement: path.join(workspace, file),
    })),
  },
  test: {
    include: ['**/*.test.{ts,tsx,mjs}'],
    env: { PATH: [process.env.PATH, path.join(workspace, '.tools/bin')].join(path.delimiter) },
    globalSetup: path.join(workspace, 'tools/setup/test-folder.mjs'),
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { requireAssertions: true, poll: { timeout: 20_000 } },
    reporters: ['default', ['json', { outputFile: path.join(workspace, 'reports', `${project}.json`) }]],
    coverage: {
      include: ['src/**/*.{ts,tsx}'],
      reporter: [['text', { skipFull: true }]],
      thresholds: { lines: 90 },
    },
  },
});
