// One config for every project: Vitest finds it from the project's folder, which becomes the root.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { defaultExclude, defineConfig } from 'vitest/config';
import { countReporter } from './tools/setup/count-reporter.mjs';

const workspace = import.meta.dirname;
const project = path.basename(process.cwd());
const report = process.env.QUARTERDECK_TEST_REPORT ?? path.join(workspace, 'reports', `${project}.json`);
const { paths } = JSON.parse(
  readFileSync(path.join(workspace, 'tsconfig.base.json'), 'utf8'),
).compilerOptions;
const nestedProjects = readdirSync('.')
  .filter((name) => existsSync(path.join(name, 'project.json')))
  .map((name) => `${name}/**`);

// These only run as processes of their own, which coverage cannot see.
const entryScripts = [
  'setup/{start,test,suite,install,preinstall,prepare,secrets,cleaner,pack-release,build-packages}.mjs',
  'build/{build,serve,page}.mjs',
  'docs/refresh.mjs',
  'registry/{pack,build-with-bundles}.mjs',
];

// Components run in Chromium, where coverage does not look.
const measured = ['assistant-web', 'boards', 'mcp-views'].includes(project)
  ? 'src/model/*.ts'
  : 'src/**/*.ts';

// Nx runs three projects at once and the libraries first. What comes last mostly waits for its bins and
// daemons, and would leave a core idle. For a small library, a second worker would only load the SDKs again.
const isSmallLibrary = path.basename(path.dirname(process.cwd())) === 'libs' && project !== 'agent-runner';
// The assistant's tests come last of all, and wait for its timers.
const fewestWorkers = isSmallLibrary ? 1 : project === 'assistant' ? 4 : 2;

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
    include: [`**/*.${process.env.QUARTERDECK_SUITE ?? 'test'}.{ts,mjs}`],
    exclude: [...defaultExclude, ...nestedProjects],
    globalSetup: path.join(workspace, 'tools/setup/test-run.mjs'),
    // Loading the SDKs and msw afresh for each file took longer than the tests. So a helper must
    // register its hooks and start its servers inside a function, never on import.
    isolate: false,
    maxWorkers: Math.max(fewestWorkers, Math.floor(os.availableParallelism() / 2)),
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { requireAssertions: true, poll: { timeout: 20_000 } },
    reporters: ['default', countReporter(report)],
    coverage: {
      ...(project === 'tools'
        ? {
            include: ['{setup,build,docs,registry}/*.mjs'],
            exclude: [...entryScripts, ...nestedProjects, 'test/**'],
          }
        : // Vitest would count libs/coordinator-client as lying inside libs/coordinator.
          { include: [measured], exclude: [`**/${project}-*/src/**`] }),
      reporter: [['text', { skipFull: true }]],
      thresholds: { lines: 90 },
    },
  },
});
