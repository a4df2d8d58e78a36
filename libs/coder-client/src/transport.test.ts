import { delay, http, HttpResponse } from 'msw';
import { expect, test } from 'vitest';
import { coderWith } from '../test/loopback.js';
import { isUncertain } from './errors.js';

const json = HttpResponse.json;
const me = { id: 'u', username: 'dev' };

test('sends the token and learns the version', async () => {
  const { coder } = await coderWith([
    http.get('*/api/v2/users/me', ({ request }) =>
      json(
        { id: 'u', username: request.headers.get('coder-session-token') },
        { headers: { 'x-coder-build-version': 'v2.38.0' } },
      ),
    ),
  ]);
  expect((await coder.me()).username).toBe('test-token');
  expect(coder.version).toBe('v2.38.0');
});

test.each([
  [401, 'authentication', 'coder tokens create'],
  [403, 'forbidden', 'administrator'],
  [302, 'not_configured', 'CODER_URL'],
  [429, 'limit_exceeded', '120 s'],
  [500, 'upstream', 'health'],
])('explains %i as %s', async (status, code, hint) => {
  const { coder } = await coderWith([
    http.get('*', () => json({ message: 'No.' }, { status, headers: { 'retry-after': '120' } })),
  ]);
  await expect(coder.me()).rejects.toMatchObject({ code, hint: expect.stringContaining(hint) });
});

test.each([
  ['a web page', () => HttpResponse.html('<p>Sign in</p>')],
  ['broken JSON', () => HttpResponse.text('{"wor')],
  ['other JSON', () => json({ hello: 1 })],
])('does not take %s for an empty list', async (_, answer) => {
  const { coder, tasks, chats } = await coderWith([http.get('*', answer)]);
  for (const list of [() => coder.workspaces.listOwn(), () => tasks.listOwn(), () => chats.list({})]) {
    await expect(list()).rejects.toMatchObject({ code: 'upstream' });
  }
});

test('retries a read', async () => {
  const { coder, requests } = await coderWith([
    http.get('*', () => json({}, { status: 503 }), { once: true }),
    http.get('*', () => json(me)),
  ]);
  expect(await coder.me()).toMatchObject(me);
  expect(requests).toHaveLength(2);
});

test.each([
  ['503', () => json({}, { status: 503 }), true],
  ['a dropped connection', () => HttpResponse.error(), true],
  ['an unreadable answer', () => json({}), true],
  ['429', () => json({}, { status: 429 }), false],
])('sends a write once after %s', async (_, answer, uncertain) => {
  const { coder, requests } = await coderWith([http.post('*', answer)]);
  const error = await coder.workspaces.create({ name: 'a', template_id: 't' }).catch((error) => error);
  expect(requests).toHaveLength(1);
  expect([isUncertain(error), error.retryable]).toEqual([uncertain, !uncertain]);
});

test('logs have a deadline of their own', async () => {
  const slow = http.get('*', async () => (await delay(200), json({ logs: [] })));
  const { coder, tasks } = await coderWith([slow], { timeoutMs: 20 });
  await expect(coder.me()).rejects.toMatchObject({ code: 'timeout' });
  expect(await tasks.logs('t')).toEqual({ logs: [], snapshot: false });
});

test('refuses an answer that is nested too deeply, and carries on', async () => {
  const deep = `${'['.repeat(100_000)}${']'.repeat(100_000)}`;
  const messages = `{"messages":[{"id":1,"content":[{"type":"tool-call","args":${deep}}]}]}`;
  const { coder, chats } = await coderWith([
    http.get('*/messages', () => HttpResponse.text(messages)),
    http.get('*/templates', () => HttpResponse.text(`{"message":${deep}}`, { status: 500 })),
    http.get('*', () => json(me)),
  ]);
  await expect(chats.messages('c', { limit: 1 })).rejects.toMatchObject({
    code: 'upstream',
    message: 'Could not read the conversation: the answer is nested more than 200 levels deep.',
  });
  await expect(coder.templates.list()).rejects.toMatchObject({ code: 'upstream', status: 500 });
  expect(await coder.me()).toMatchObject(me);
});
