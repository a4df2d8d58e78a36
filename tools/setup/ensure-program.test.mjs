import fs from 'node:fs';
import { describe, expect, test, vi } from 'vitest';
import { sandbox } from '../test/sandbox.mjs';
import { ensureProgram } from './ensure-program.mjs';
import { NODE_24, programsFor } from './programs.mjs';

// Otherwise the log of `npm test` would tell of installs and failures that are only staged.
vi.spyOn(process.stderr, 'write').mockReturnValue(true);

const DEMO = {
  name: 'demo',
  commands: ['demod'],
  debian: 'deb',
  conda: 'forge',
  pypi: 'wheel',
  npm: 'tar@1.0.0',
};

function machine({ isRoot = false } = {}) {
  const box = sandbox();
  const settings = {
    env: box.env,
    isRoot,
    toolsFolder: box.at('.tools'),
    servicePolicy: box.at('policy-rc.d'),
  };
  return { ...box, ensure: (program = DEMO) => ensureProgram(program, settings) };
}

test('both commands need supervisord', () => {
  for (const purpose of ['test', 'start'])
    expect(programsFor(purpose).map(({ name }) => name)).toContain('supervisord');
});

test('takes a program from PATH', async () => {
  const box = machine({ isRoot: true });
  box.program('bin/demod');
  box.program('bin/apt-get');
  await box.ensure();
  expect([box.calls(), box.exists('.tools')]).toEqual([[], false]);
});

test('links the newest version from a folder outside PATH', async () => {
  const box = machine();
  for (const version of ['9.6', '15']) box.program(`lib/${version}/bin/demod`);
  box.program('lib/16/bin/only-a-client');
  await box.ensure({ ...DEMO, folders: [box.at('absent/*/bin'), box.at('lib/*/bin')] });
  expect(fs.readlinkSync(box.at('.tools/bin/demod'))).toBe(box.at('lib/15/bin/demod'));
});

test.each([
  ['micromamba', 'provide "$5/bin/demod"', /--override-channels -c conda-forge forge$/],
  ['mamba', 'provide "$5/bin/demod"', /--override-channels -c conda-forge forge$/],
  ['conda', 'provide "$5/bin/demod"', /--override-channels -c conda-forge forge$/],
  ['uv', 'provide "$UV_TOOL_BIN_DIR/demod"', /tool install wheel$/],
  ['pipx', 'provide "$PIPX_BIN_DIR/demod"', /install wheel$/],
  ['python3', 'provide "$3/bin/pip" "$3/bin/demod"', /-m venv/],
  ['npm', 'provide "$4/bin/demod"', /--prefix .* tar@1.0.0$/],
])('without root, %s installs into .tools, once', async (tool, body, call) => {
  const box = machine();
  box.program('bin/apt-get');
  box.program(`bin/${tool}`, body);
  await box.ensure();
  await box.ensure();
  expect(box.calls()).toEqual([expect.stringMatching(call)]);
  expect(box.exists('.tools/bin/demod')).toBe(true);
});

test('a pinned program is never taken from PATH, and is installed again for a new version', async () => {
  const box = machine();
  box.program('bin/demod');
  box.program('bin/npm', 'provide "$4/bin/demod"');
  for (const version of ['1.0.0', '1.0.0', '2.0.0'])
    await box.ensure({ name: 'demo', commands: ['demod'], npm: `@scope/demo@${version}`, pinned: true });
  expect(box.calls()).toEqual([
    expect.stringMatching(/--ignore-scripts @scope.demo@1.0.0$/),
    expect.stringMatching(/--ignore-scripts @scope.demo@2.0.0$/),
  ]);
  expect(fs.readlinkSync(box.at('.tools/bin/demod'))).toBe(box.at('.tools/programs/demo-2.0.0/bin/demod'));
});

test("pinned dependencies share the package's tree, and a command may lie outside `bin`", async () => {
  const box = machine();
  box.program('bin/npm', 'provide "$4/node_modules/.bin/demod"');
  const demo = { ...DEMO, npmDependencies: ['core@2.0.0'], binFolder: 'node_modules/.bin', pinned: true };
  await box.ensure(demo);
  await box.ensure(demo);
  expect(box.calls()).toEqual([
    expect.stringMatching(/install --no-save --prefix .* --ignore-scripts tar@1.0.0 core@2.0.0$/),
  ]);
  expect(fs.readlinkSync(box.at('.tools/bin/demod'))).toMatch(/node_modules\/.bin\/demod$/);
});

test('Node 24 comes from conda-forge, though npm has a copy', async () => {
  const box = machine();
  box.program('bin/micromamba', 'provide "$5/bin/node"');
  box.program('bin/npm', 'provide "$4/bin/node"');
  await box.ensure(NODE_24);
  expect(box.calls()).toEqual([expect.stringMatching(/-c conda-forge nodejs=24$/)]);
  expect(fs.readlinkSync(box.at('.tools/bin/node'))).toBe(box.at('.tools/programs/node-24/bin/node'));
});

test('goes on to the next tool when one fails, and finally says what became of each', async () => {
  const box = machine();
  box.program('bin/apt-get');
  box.program('bin/conda', 'provide "$5/bin/demod"; exit 1');
  box.program('bin/uv');
  const { message } = await box.ensure().catch((error) => error);
  expect(message).toContain('apt-get (package deb): needs root');
  expect(message).toContain('conda (package forge): failed');
  expect(message).toContain('uv (package wheel): ran, but did not provide demod');
  expect(message).toContain('pipx (package wheel): not on PATH');
  expect(box.exists('.tools/programs/demo')).toBe(false);
});

describe('as root', () => {
  const APT = `"$ROOT/policy-rc.d"; echo $? > "$ROOT/verdict"
    if [ "$1" = update ]; then touch "$ROOT/lists"; else [ -e "$ROOT/lists" ] && provide "$ROOT/bin/demod"; fi`;

  test('updates the package lists when it must, and starts no service', async () => {
    const box = machine({ isRoot: true });
    box.program('bin/apt-get', APT);
    await box.ensure();
    expect(box.calls().map((call) => call.split(' ')[1])).toEqual(['install', 'update', 'install']);
    expect([box.read('verdict'), box.exists('policy-rc.d')]).toEqual(['101\n', false]);
  });

  test.each(['exit 0', 'exit 101'])(
    "keeps the machine's own policy (%s) when the install fails",
    async (line) => {
      const box = machine({ isRoot: true });
      box.write('policy-rc.d', `#!/bin/sh\n${line}\n`, 0o755);
      box.program('bin/apt-get', `${APT}; exit 1`.replace('provide "$ROOT/bin/demod"', ':'));
      await expect(box.ensure()).rejects.toThrow('apt-get (package deb): failed');
      expect([box.read('verdict'), box.read('policy-rc.d')]).toEqual(['101\n', `#!/bin/sh\n${line}\n`]);
    },
  );
});
