import fs from 'node:fs';
import { expect, test, vi } from 'vitest';
import { sandbox } from '../test/sandbox.mjs';
import { runSlowSuites } from './slow-suites.mjs';
import { SHARED_PATHS } from './suite-cache.mjs';
import { filesOfSuite } from './suites.mjs';

const log = vi.spyOn(process.stderr, 'write').mockReturnValue(true);

const FILE = 'apps/a/test/one.slow.ts';
const PASS = { passed: 2, failed: 0, skipped: 1, exitCode: 0 };
const INPUTS = { paths: ['dist/a'], scripts: ['tools/pack.mjs'], versionsOf: ['db'], variables: ['SEED'] };

/** A checkout with one slow suite, and a stand-in for Vitest that reports what `outcome.json` holds. */
function checkout(cache = sandbox().root) {
  const box = sandbox();
  const files = {
    ...Object.fromEntries(SHARED_PATHS.map((file) => [file, {}])),
    'tsconfig.base.json': { compilerOptions: { paths: { helper: ['./libs/helper.ts'] } } },
    'apps/a/project.json': {},
    [FILE]: "import { value } from 'helper'; console.log(value);",
    'libs/helper.ts': 'export const value = 1;',
    'tools/pack.mjs': 'console.log(1);',
    'dist/a/main.mjs': 'one',
    'outcome.json': PASS,
  };
  for (const [file, content] of Object.entries(files)) box.write(file, content);
  box.program('bin/db', 'echo 15');
  box.program('.tools/node-24/programs/node-24/bin/node', 'echo v24.1.0');
  box.program(
    'node_modules/.bin/vitest',
    `[ "$PWD $QUARTERDECK_SUITE" = "$ROOT/apps/a slow" ] || exit 1
    mkdir -p "$(dirname "$QUARTERDECK_TEST_REPORT")"; cp "$ROOT/outcome.json" "$QUARTERDECK_TEST_REPORT" 2>/dev/null
    [ ! -e "$ROOT/edit-in-mid-run" ] || echo two > "$ROOT/dist/a/main.mjs"`,
  );
  const env = { ...box.env, XDG_CACHE_HOME: cache };
  const suites = { slow: { needsNode24: true, inputs: INPUTS }, byHand: {} };
  return {
    ...box,
    env,
    cache,
    run: (options) => runSlowSuites(box.root, { env, toolsFolder: box.at('.tools') }, { suites, ...options }),
    runs: () => box.calls().filter((call) => call.startsWith('vitest')).length,
  };
}

test('a pass serves another checkout with the same inputs, with its counts, and the log says so', async () => {
  const first = checkout();
  const second = checkout(first.cache);
  expect(await first.run()).toEqual([[FILE, PASS]]);
  expect(await second.run()).toEqual([[FILE, PASS]]);
  expect([first.runs(), second.runs()]).toEqual([1, 0]);
  expect(log.mock.lastCall[0]).toContain(`${FILE}: cached, not run`);
});

test.each([
  ['a bundle changes', (box) => box.write('dist/a/main.mjs', 'two')],
  ['a bundle is added', (box) => box.write('dist/a/more/chunk.mjs', '')],
  ['a bundle is renamed', (box) => fs.renameSync(box.at('dist/a/main.mjs'), box.at('dist/a/other.mjs'))],
  ['the test changes', (box) => box.write(FILE, 'console.log(2);')],
  ['a helper changes', (box) => box.write('libs/helper.ts', 'export const value = 2;')],
  ['a script changes', (box) => box.write('tools/pack.mjs', 'console.log(2);')],
  ['the lock file changes', (box) => box.write('package-lock.json', { version: 2 })],
  ["Vitest's config changes", (box) => box.write('vitest.config.mjs', '')],
  ['a program is upgraded', (box) => box.program('bin/db', 'echo 16')],
  ['Node 24 is upgraded', (box) => box.program('.tools/node-24/programs/node-24/bin/node', 'echo v24.2.0')],
  ['a variable is set', (box) => (box.env.SEED = '2')],
  ['the record is damaged', (box) => fs.writeFileSync(recordIn(box.cache), '{')],
])('it runs again when %s', async (_, change) => {
  const box = checkout();
  await box.run();
  change(box);
  await box.run();
  await box.run();
  expect(box.runs()).toBe(2);
});

function recordIn(cache) {
  const folder = `${cache}/quarterdeck-dev/passes`;
  return `${folder}/${fs.readdirSync(folder)[0]}`;
}

test('it runs again on another Node', async ({ onTestFinished }) => {
  const box = checkout();
  await box.run();
  const { version } = process;
  onTestFinished(() => void Object.defineProperty(process, 'version', { value: version }));
  Object.defineProperty(process, 'version', { value: 'v99.0.0' });
  await box.run();
  expect(box.runs()).toBe(2);
});

test('docs, other bundles, other tests and comments do not count', async () => {
  const box = checkout();
  await box.run();
  box.write('README.md', 'New');
  box.write('dist/b/main.mjs', 'two');
  box.write('apps/a/test/other.test.ts', '');
  box.write('libs/helper.ts', '// Why.\nexport const value = 1;');
  await box.run();
  expect(box.runs()).toBe(1);
});

test.each([
  ['a failure', { ...PASS, failed: 1, exitCode: 1 }],
  ['an error outside the tests', { ...PASS, exitCode: 1 }],
  ['a run of no test', { ...PASS, passed: 0 }],
  ['a crash', undefined],
])('%s is not cached, and overrules an earlier pass', async (_, outcome) => {
  const box = checkout();
  await box.run();
  if (outcome) box.write('outcome.json', outcome);
  else fs.rmSync(box.at('outcome.json'));
  expect(await box.run({ skipCache: true })).toEqual([[FILE, outcome]]);
  expect(await box.run()).toEqual([[FILE, outcome]]);
  expect(box.runs()).toBe(3);
});

test('a pass is not cached if an input changed meanwhile', async () => {
  const box = checkout();
  box.write('edit-in-mid-run', '');
  await box.run();
  box.write('dist/a/main.mjs', 'one');
  await box.run();
  expect(box.runs()).toBe(2);
});

test.each([
  ['dist/a', 'dist/a is listed as an input'],
  ['tools/pack.mjs', 'tools/pack.mjs does not compile'],
  ['bin/db', '`db --version` failed'],
  [FILE, 'No file is named *.slow.ts'],
])('without %s it stops, and does not guess', async (file, message) => {
  const box = checkout();
  fs.rmSync(box.at(file), { recursive: true });
  await expect(box.run()).rejects.toThrow(message);
});

test("a name picks one of a suite's files", () => {
  const box = checkout();
  box.write('libs/b/two.slow.ts', '');
  expect(filesOfSuite(box.root, 'slow', ['two'])).toEqual(['libs/b/two.slow.ts']);
  expect(() => filesOfSuite(box.root, 'slow', ['three'])).toThrow('Choose from: one, two.');
});
