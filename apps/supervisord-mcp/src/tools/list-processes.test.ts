import { expect, it } from 'vitest';
import { POOL, serve } from '../../test/serve.js';

const { call, until } = await serve({ programs: POOL });

it('leads with what is unhealthy, and pages', async () => {
  await until('mail', 'FATAL');
  expect((await call('list_processes', { limit: 1 })).data).toMatchObject({
    processes: [{ name: 'site:mail', state: 'FATAL', pid: null }],
    total_count: 4,
    next_offset: 1,
  });
});

it.each([
  ['site', 4],
  ['site:*', 4],
  ['all', 4],
  ['job?', 2],
  ['api', 1],
  ['nobody', 0],
])('finds for %s %i processes', async (name, count) => {
  expect((await call('list_processes', { name })).data.processes).toHaveLength(count);
});

it('answers 50 calls at once', async () => {
  const answers = await Promise.all(Array.from({ length: 50 }, () => call('list_processes')));
  expect(answers.filter(({ success }) => success)).toHaveLength(50);
});
