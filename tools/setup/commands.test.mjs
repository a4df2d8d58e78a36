import { afterEach, expect, test, vi } from 'vitest';
import { sandbox } from '../test/sandbox.mjs';
import { Interrupted, run, script, SetupError } from './commands.mjs';

// Otherwise the log of `npm test` would tell of installs and failures that are only staged.
vi.spyOn(process.stderr, 'write').mockReturnValue(true);

afterEach(() => (process.exitCode = undefined));

test('arguments reach the program as they are', async () => {
  expect(await run('echo', ['$HOME; *'], { capture: true })).toEqual({ ok: true, stdout: '$HOME; *\n' });
});

test('a missing program is a failure', async () => {
  expect((await run(sandbox().at('nothing'), [])).ok).toBe(false);
});

test('a stop signal ends the program first and then the script', async () => {
  const box = sandbox();
  box.program('slow', 'echo $$ > "$ROOT/pid.new"; mv "$ROOT/pid.new" "$ROOT/pid"; exec sleep 60');
  const running = run(box.at('slow'), []);
  await expect.poll(() => box.exists('pid')).toBe(true);
  process.listeners('SIGHUP').at(-1)('SIGHUP');
  await expect(running).rejects.toThrow(Interrupted);
  expect(() => process.kill(Number(box.read('pid')), 0)).toThrow('ESRCH');
});

test.each([
  [new SetupError('no'), 1],
  [new Interrupted('SIGINT'), 130],
])('a script that ends with %s exits with %i', async (error, status) => {
  await script(() => Promise.reject(error));
  expect(process.exitCode).toBe(status);
});

test('a bug in a script keeps its stack trace', async () => {
  await expect(script(() => Promise.reject(new TypeError('bug')))).rejects.toThrow(TypeError);
});
