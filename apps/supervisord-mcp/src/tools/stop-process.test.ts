import { expect, it } from 'vitest';
import { serve, STUBBORN } from '../../test/serve.js';

const { call, until } = await serve({ programs: STUBBORN });

it('says that SIGKILL was needed, and then that nothing changed', async () => {
  await until('deaf', 'RUNNING');
  expect(await call('stop_process', { name: 'deaf' })).toMatchObject({
    status: 'warning',
    message: expect.stringContaining('SIGKILL'),
    data: { results: [{ state: 'STOPPED', pid: null }] },
  });
  expect((await call('stop_process', { name: 'deaf' })).message).toContain('nothing changed');
});
