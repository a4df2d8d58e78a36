import { expect, it } from 'vitest';
import { serve } from '../../test/serve.js';

const { call, daemon } = await serve({});

it('describes a daemon without processes', async () => {
  expect((await call('get_system_info')).data).toMatchObject({
    address: daemon.url,
    api_version: '3.0',
    state: 'RUNNING',
    total_count: 0,
  });
});
