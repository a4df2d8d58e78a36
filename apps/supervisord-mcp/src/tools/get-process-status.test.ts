import { expect, it } from 'vitest';
import { POOL, serve } from '../../test/serve.js';

const { call, status, until } = await serve({
  programs: `${POOL}\n[program:other]\ncommand=sleep 600\nprocess_name=job0`,
});

it('gives the true exit status of a failed process', async () => {
  await until('site:mail', 'FATAL');
  expect(await status('mail')).toMatchObject({ exit_status: 4, last_output: ['no database'] });
});

it.each(['site', 'site:', 'site:*'])('resolves the group %s', async (name) => {
  expect((await call('get_process_status', { name })).data.processes).toHaveLength(4);
});

it.each([
  ['job0', 'ambiguous', 'other:job0, site:job0'],
  ['mial', 'not_found', 'site:mail'],
  ['a\0\ud800', 'not_found', 'list_processes'],
])('refuses %j as %s', async (name, code, hint) => {
  expect((await call('get_process_status', { name })).error).toMatchObject({
    code,
    hint: expect.stringContaining(hint),
  });
});
