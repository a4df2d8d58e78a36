import fs from 'node:fs';
import { expect, it } from 'vitest';
import { serve } from './serve.js';

const NAMES = ['all', '*', 'a?', 'ab', 'x[1', '50%', '日本語🚀', `<&'">`, '-n', 'a.b+(c)', '007', 'true'];
const section = (name, index) =>
  `[program:${name}]\ncommand=sh -c "echo mark${index}. && exec sleep 600"\nstartsecs=0\n` +
  `stdout_logfile=%(here)s/${index}.log`;
const { daemon, call, status } = await serve({ programs: NAMES.map(section).join('\n') });

it.concurrent.for(NAMES)('takes %s for that one process in every tool', async (name, { expect }) => {
  const mark = `mark${NAMES.indexOf(name)}.`;
  await expect.poll(() => status(name)).toMatchObject({ name, state: 'RUNNING' });
  await expect.poll(async () => (await call('get_logs', { name })).data.lines).toEqual([mark]);
  expect((await call('search_logs', { name, pattern: 'mark' })).data.matches).toMatchObject([
    { name, line: mark },
  ]);
  expect((await call('list_processes', { name })).data.processes).toMatchObject([{ name }]);
  expect((await call('diagnose_process', { name })).data).toMatchObject({ name, kind: 'running' });
  expect((await call('get_process_config', { name })).data.configs).toMatchObject([{ name }]);
  for (const [tool, more] of [
    ['signal_process', { signal: 'CONT' }],
    ['restart_process', { rolling: true }],
    ['stop_process'],
    ['start_process'],
  ]) {
    expect((await call(tool, { name, ...more })).data.results, tool).toMatchObject([{ name, status: 'ok' }]);
  }
  expect((await call('wait_for_process', { name })).data.processes).toMatchObject([{ name }]);
});

it('applies a change to the one group of that name', async () => {
  fs.writeFileSync(
    daemon.configFile,
    fs.readFileSync(daemon.configFile, 'utf8').replaceAll('sleep 600', 'sleep 700'),
  );
  for (const name of NAMES) {
    const { data } = await call('apply_config', { groups: [name] });
    expect(data.results).toMatchObject([{ name, success: true }]);
  }
});

const starred = await serve({ programs: '[group:core]\nprograms=*\n[program:*]\ncommand=sleep 600' });

it('names the cause when a member called * keeps the daemon from listing anything', async () => {
  const { error } = await starred.call('stop_process', { name: 'all' });
  expect([error.message, error.hint]).toEqual([
    expect.stringContaining('core:*'),
    expect.stringContaining('Rename'),
  ]);
});
