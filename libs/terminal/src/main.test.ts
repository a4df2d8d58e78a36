import { PassThrough, Writable } from 'node:stream';
import { afterEach, expect, it, vi } from 'vitest';
import { runProcess } from './main.js';

afterEach(() => void vi.restoreAllMocks());

it.each([
  ['ENOSPC', 1, expect.stringContaining('could not be written (ENOSPC)')],
  ['EPIPE', 0, ''],
])('after %s on stdout, exits with %i', async (code, status, complaint) => {
  const stdout = new Writable({
    write: (_chunk, _encoding, done) => done(Object.assign(new Error(), { code })),
  });
  const stderr = new PassThrough();
  vi.spyOn(process, 'stdout', 'get').mockReturnValue(stdout as typeof process.stdout);
  vi.spyOn(process, 'stderr', 'get').mockReturnValue(stderr as unknown as typeof process.stderr);
  vi.spyOn(process, 'on').mockReturnThis();
  const exit = vi.spyOn(process, 'exit').mockReturnValue(undefined as never);
  await runProcess(async (_argv, terminal) => (terminal.stdout.write('the result\n'), 0));
  expect([exit.mock.calls, String(stderr.read() ?? '')]).toEqual([[[status]], complaint]);
});
