import { expect, onTestFinished, test, vi } from 'vitest';
import { sandbox } from '../test/sandbox.mjs';
import { bundleOptions } from './bundle.mjs';
import { watchAndRun } from './watch.mjs';

test('restarts on a change, outlasts a compile error and a crash, and leaves nothing running', async () => {
  const box = sandbox();
  const stderr = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  const said = (text) => expect.poll(() => stderr.mock.calls.join()).toContain(text);
  const starts = () => box.calls().map((line) => line.split(' '));
  const isAlive = (index) => {
    try {
      return process.kill(Number(starts()[index][1]), 0);
    } catch {
      return false;
    }
  };
  const server = (version) => `import fs from 'node:fs';
    fs.appendFileSync(process.argv[2], '${version} ' + process.pid + '\\n');
    setInterval(() => {}, 1000);`;

  box.write('main.ts', server('one'));
  const options = { entryPoints: [box.at('main.ts')], outfile: box.at('dist/app.mjs'), logLevel: 'silent' };
  const stop = await watchAndRun([options], [box.at('dist/app.mjs'), box.at('calls')]);
  onTestFinished(() => stop().finally(() => stderr.mockRestore()));
  await expect.poll(starts).toHaveLength(1);

  box.write('main.ts', 'const = ;');
  await said('does not compile');
  expect([isAlive(0), box.exists('dist/app.mjs')]).toEqual([true, true]);

  box.write('main.ts', 'process.exit(3);');
  await said('ended (status 3)');
  expect(isAlive(0)).toBe(false);

  box.write('main.ts', server('two'));
  await expect.poll(() => starts().map(([version]) => version)).toEqual(['one', 'two']);
  await stop();
  expect(isAlive(1)).toBe(false);
});

test('a project without a bin is refused', () => {
  expect(() => bundleOptions('mcp-core')).toThrow('No project "mcp-core" has a bin');
});
