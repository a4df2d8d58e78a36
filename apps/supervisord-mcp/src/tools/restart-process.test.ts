import { expect, it } from 'vitest';
import { POOL, serve, STUBBORN } from '../../test/serve.js';

const { call, status, until } = await serve({ programs: `${POOL}\n${STUBBORN}` });

it('is an error, with every row, when one member fails', async () => {
  const { message, success, data } = await call('restart_process', { name: 'site' });
  expect([success, message]).toEqual([false, 'Restarted 3 of 4 processes. Failed: site:mail.']);
  expect(data.results.filter(({ state }) => state === 'RUNNING')).toHaveLength(3);
});

it('finishes although it is cancelled during the stop', async () => {
  await until('deaf', 'RUNNING');
  const { pid } = await status('deaf');
  const controller = new AbortController();
  const pending = call('restart_process', { name: 'deaf' }, { signal: controller.signal }).catch(
    () => undefined,
  );
  await until('deaf', 'STOPPING');
  controller.abort();
  await pending;
  await until('deaf', 'RUNNING');
  expect((await status('deaf')).pid).not.toBe(pid);
});
