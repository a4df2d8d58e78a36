import { expect, it } from 'vitest';
import { CRASH, serve } from '../../test/serve.js';

const { call, until } = await serve({
  programs: `[program:web]\ncommand=sh -c "echo listening as $$ && exec sleep 600"\nstartsecs=0
[program:late]\ncommand=sh -c "echo hello >&2 && exec sleep 600"\nautostart=false\nstartsecs=0
[program:boot]\ncommand=sh -c "seq 3 && exec sleep 600"\nautostart=false\nstartsecs=0
[program:idle]\ncommand=sleep 600\nautostart=false
[program:once]\ncommand=true\nstartsecs=0\nautorestart=false
[program:mute]\ncommand=sleep 600\nstdout_logfile=NONE\nstartsecs=0
[program:crash]\n${CRASH}`,
});
const wait = (input, options) => call('wait_for_process', input, options);

it('waits for a state, and warns when the time runs out', async () => {
  expect(await wait({ name: 'web' })).toMatchObject({ status: 'ok', data: { reached: true } });
  expect(await wait({ name: 'idle', timeout_seconds: 1 })).toMatchObject({
    status: 'warning',
    data: { reached: false },
  });
  const pending = wait({ name: 'id*', state: 'running' });
  await call('start_process', { name: 'idle' });
  expect((await pending).message).toBe("Process 'idle' is RUNNING.");
});

it('ends early, with the cause, when the process cannot get there', async () => {
  expect((await wait({ name: 'crash' })).message).toMatch(/FATAL and will not become RUNNING.*status 4/);
  expect((await wait({ name: 'crash', pattern: 'ready' })).error.code).toBe('conflict');
  await until('once', 'EXITED');
  expect((await wait({ name: 'once' })).message).toMatch(/EXITED and will not/);
});

it('does not take a line that was already there for a fresh one', async () => {
  await expect.poll(async () => (await call('get_logs', { name: 'web' })).data.lines).toHaveLength(1);
  const query = { name: 'web', pattern: 'listening as \\d+' };
  const { status, data } = await wait(query);
  expect([status, data.reached, data.line]).toEqual(['warning', false, undefined]);
  expect(data.earlier_line).toMatch(/^listening/);
  const [{ pid }] = (await call('restart_process', { name: 'web' })).data.results;
  expect((await wait({ ...query, cursor: data.cursor })).data.line).toBe(`listening as ${pid}`);
});

it('sees the first line of a process that starts during the wait', async () => {
  const progress = () => void call('start_process', { name: 'late' });
  expect((await wait({ name: 'late', pattern: 'hello', stderr: true }, { progress })).data.line).toBe(
    'hello',
  );
});

it('gives a cursor that loses none of the lines after the match', async () => {
  const { cursor } = (await call('get_logs', { name: 'boot' })).data;
  await call('start_process', { name: 'boot' });
  await expect.poll(async () => (await call('get_logs', { name: 'boot' })).data.lines).toHaveLength(3);
  const first = (await wait({ name: 'boot', pattern: '1', cursor })).data;
  const second = (await wait({ name: 'boot', pattern: '2', cursor: first.cursor, timeout_seconds: 5 })).data;
  expect([first.line, second.line]).toEqual(['1', '2']);
  expect((await call('get_logs', { name: 'boot', cursor: second.cursor })).data.lines).toEqual(['3']);
});

it('refuses what it cannot wait for', async () => {
  await until('mute', 'RUNNING');
  expect((await wait({ name: 'mute', pattern: 'x' })).message).toContain('No log is kept');
  for (const bad of [{ pattern: '(' }, { pattern: 'x', state: 'RUNNING' }, { stderr: true }])
    expect((await wait({ name: 'web', ...bad })).error.code).toBe('invalid_input');
});
