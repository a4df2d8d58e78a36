import { expect, test } from 'vitest';
import { signal } from '../test/fakes.js';
import { server } from './server.js';

const examine = (apis, templates) =>
  server.doctor(
    {
      tokenSource: 'CODER_SESSION_TOKEN',
      coder: {
        version: 'v2.37.0',
        me: async () => ({ username: 'dev' }),
        probe: async () => apis,
        templates: { list: async () => templates },
      },
    },
    signal,
  );

test('names the version, the user and the APIs', async () => {
  const checks = await examine({ chats: { path: '/api/v2/chats' }, tasks: { path: '/api/v2/tasks' } }, [{}]);
  expect(checks.map(({ detail }) => detail)).toEqual([
    'v2.37.0, signed in as dev with CODER_SESSION_TOKEN',
    'Chats at /api/v2/chats, Tasks at /api/v2/tasks; new agents are chats',
    '1 template',
  ]);
});

test('gives the repair when there is no agent API and no template', async () => {
  const repair = expect.any(String);
  expect(await examine({}, [])).toMatchObject([
    { status: 'ok' },
    { status: 'error', repair },
    { status: 'warning', repair },
  ]);
});
