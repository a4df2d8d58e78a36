import { LOCAL_USER } from '@quarterdeck/auth';
import { expect, it } from 'vitest';
import { serve } from '../test/serve.js';

const { runtime, until, call } = await serve({
  programs: '[program:a%%b*]\ncommand=sleep 600\nprocess_name=x?\nstartsecs=0',
});
const { resources } = runtime;
const caller = { principal: LOCAL_USER };

it('reads every resource that it lists', async () => {
  const listed = await resources.list(caller);
  expect(listed).toHaveLength(4);
  for (const { uri } of listed) expect((await resources.read(uri, caller)).envelope.success).toBe(true);
});

it('takes a new pid for a change, but not the passing of time', async () => {
  const [{ name }] = (await call('list_processes')).data.processes;
  await until(name, 'RUNNING');
  const fingerprint = () => resources.fingerprint('supervisord://processes', caller);
  const before = await fingerprint();
  await expect
    .poll(async () => (await call('list_processes')).data.processes[0].uptime_seconds)
    .toBeGreaterThan(1);
  expect(await fingerprint()).toBe(before);
  await call('restart_process', { name });
  expect(await fingerprint()).not.toBe(before);
});
