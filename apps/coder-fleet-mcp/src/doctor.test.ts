import { expect, test } from 'vitest';
import { signal } from '../test/fakes.js';
import { server } from './server.js';

const examine = (apis, templates, quota) =>
  server.doctor(
    {
      tokenSource: 'CODER_SESSION_TOKEN',
      agents: { offerIn: async () => ({ kind: 'chat', models: [{ model: 'large', is_default: true }] }) },
      coder: {
        version: 'v2.37.0',
        me: async () => ({ username: 'dev', organization_ids: ['o'] }),
        quota: async () => quota,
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
    'Chats at /api/v2/chats, Tasks at /api/v2/tasks',
    'Chats, by default with large',
    '1 template',
    'None applies',
  ]);
});

test('gives the repair when there is no agent API, no template and no credit', async () => {
  const repair = expect.any(String);
  expect(await examine({}, [], { used: 3, budget: 3 })).toMatchObject([
    { status: 'ok' },
    { status: 'error', repair },
    { status: 'warning', repair },
    { status: 'warning', detail: '3 of 3 credits used in o', repair },
  ]);
});
