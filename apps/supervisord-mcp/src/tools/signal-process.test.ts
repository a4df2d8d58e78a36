import { expect, it } from 'vitest';
import { serve } from '../../test/serve.js';

const { call, until } = await serve({
  files: {
    'calm.sh': "trap 'echo reloaded' HUP\necho ready\nwhile :; do sleep 0.1; done",
    'picky.sh':
      'trap \'echo "[emerg] unknown directive" >&2\' HUP\necho old error\nwhile :; do sleep 0.1; done',
  },
  programs: `[program:calm]\ncommand=sh %(here)s/calm.sh\nstartsecs=0
[program:picky]\ncommand=sh %(here)s/picky.sh\nstartsecs=0
[program:cold]\ncommand=sleep 600\nautostart=false
[program:frail]\ncommand=sleep 600\nstartsecs=0\nautorestart=false`,
});
const lines = async () => (await call('get_logs', { name: 'calm' })).data.lines;

it('delivers a signal by name or number, and skips members that do not run', async () => {
  await expect.poll(lines).toEqual(['ready']);
  expect((await call('signal_process', { name: 'calm', signal: 'hup' })).message).toMatch(
    /sent SIGHUP and is/,
  );
  await expect.poll(lines).toHaveLength(2);
  const { data } = await call('signal_process', { name: 'c*', signal: 1 });
  expect(data.results.map(({ status }) => status)).toEqual(['ok', 'warning']);
  await expect.poll(lines).toEqual(['ready', 'reloaded', 'reloaded']);
});

it('says when the signal ended the process', async () => {
  await until('frail', 'RUNNING');
  expect(await call('signal_process', { name: 'frail', signal: 'SIGKILL' })).toMatchObject({
    status: 'warning',
    message: "Process 'frail' was sent SIGKILL and ended. It is now EXITED.",
  });
});

it('refuses an unknown signal, and a process that does not run', async () => {
  expect((await call('signal_process', { name: 'calm', signal: 'NOPE' })).error.code).toBe('invalid_input');
  expect((await call('signal_process', { name: 'cold', signal: 'HUP' })).error.code).toBe('conflict');
});

it('tells what a process logged after the signal, and warns of a refused reload', async () => {
  await expect
    .poll(async () => (await call('get_logs', { name: 'picky' })).data.lines)
    .toEqual(['old error']);
  expect(await call('signal_process', { name: 'picky', signal: 'HUP' })).toMatchObject({
    status: 'warning',
    message: expect.stringMatching(/is RUNNING.*Then it logged: \[emerg\] unknown directive$/),
    data: { results: [{ last_output: ['[emerg] unknown directive'] }] },
  });
});
