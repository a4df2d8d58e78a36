import { http, HttpResponse } from 'msw';
import { expect, test } from 'vitest';
import { coderWith } from '../test/loopback.js';
import { ChatEvent } from './chat-shapes.js';

const json = HttpResponse.json;

test("reads past a server's own page size", async () => {
  const all = Array.from({ length: 120 }, (_, index) => ({ id: `${index}`, labels: null }));
  const page = ({ request }) =>
    json(all.slice(Number(new URL(request.url).searchParams.get('offset'))).slice(0, 50));
  const { chats } = await coderWith([http.get('*/chats', page)]);
  expect(await chats.list({})).toHaveLength(120);
});

test.each(['Overloaded', { message: 'Overloaded' }])('reads the error %j', async (last_error) => {
  const { chats } = await coderWith([http.get('*', () => json({ id: 'c', last_error }))]);
  expect(await chats.get('c')).toEqual({
    id: 'c',
    last_error: { cause: 'Overloaded' },
    labels: {},
    children: [],
  });
});

test.each([
  ['a sub-agent', { owner_id: 'me', parent_chat_id: 'mine' }],
  ["another user's chat", { owner_id: 'other' }],
])("passes over %s for the owner's own chat", async (_, named) => {
  const { chats } = await coderWith([
    http.get('*/by-workspace', () => json({ w: 'named' })),
    http.get('*/chats/:id', ({ params: { id } }) => json({ id, ...named })),
    http.get('*/chats', () => json([{ id: 'mine', workspace_id: 'w' }])),
  ]);
  expect((await chats.latestOf({ id: 'w', owner_id: 'me' })).id).toBe('mine');
  expect(await chats.latestOf({ id: 'other' })).toBeUndefined();
});

test('finds the newest chat on a server that cannot look up by workspace', async () => {
  const { chats } = await coderWith([
    http.get('*/by-workspace', () => json({}, { status: 400 })),
    http.get('*/chats', () =>
      json([
        { id: 'old', workspace_id: 'w', updated_at: '2026-01-01T12:30:00+02:00' },
        { id: 'new', workspace_id: 'w', updated_at: '2026-01-01T11:00:00Z' },
        { id: 'other', updated_at: '2026-02-01T11:00:00Z' },
      ]),
    ),
  ]);
  expect((await chats.latestOf({ id: 'w' })).id).toBe('new');
});

test('writes in the shapes that Coder takes', async () => {
  const seen = [];
  const { chats, requests } = await coderWith([
    http.all(
      '*',
      async ({ request }) => (
        seen.push(await request.json().catch(() => null)),
        json({ id: 'c', queued: true })
      ),
    ),
  ]);
  await chats.create({ organizationId: 'o', workspaceId: 'w', prompt: 'go', labels: { a: 'b' } });
  expect(await chats.send('c', 'go', { busy_behavior: 'queue' })).toEqual({ queued: true });
  await chats.dropQueued('c', 7);
  await chats.interrupt('c');
  await chats.archive('c');
  await chats.messages('c', { limit: 5, before_id: 9 });
  const content = [{ type: 'text', text: 'go' }];
  expect(requests.map((request, index) => [request.replace('/api/v2', ''), seen[index]])).toEqual([
    ['POST /chats', { organization_id: 'o', workspace_id: 'w', content, labels: { a: 'b' } }],
    ['POST /chats/c/messages', { content, busy_behavior: 'queue' }],
    ['DELETE /chats/c/queue/7', null],
    ['POST /chats/c/interrupt', null],
    ['PATCH /chats/c', { archived: true }],
    ['GET /chats/c/messages?limit=5&before_id=9', null],
  ]);
});

test('tells a full queue from the rate limit', async () => {
  const { chats } = await coderWith([
    http.post('*', () => json({ message: 'Message queue is full.' }, { status: 429 })),
  ]);
  await expect(chats.send('c', 'go', { busy_behavior: 'queue' })).rejects.toThrow(
    'queue of messages is full',
  );
});

test.each([
  ['v2.32.4', undefined, false],
  ['v2.34.8', 'o', true],
])('on %s the permission is asked about the organization %s', async (version, organization, hasPlanMode) => {
  let asked;
  const { chats } = await coderWith([
    http.all('*', async ({ request }) => {
      asked = await request.json().catch(() => undefined);
      return json({ id: 'c', chat: true }, { headers: { 'x-coder-build-version': version } });
    }),
  ]);
  await chats.get('c');
  await chats.access.mayCreate('o');
  expect([asked.checks.chat.object.organization_id, chats.traits.hasPlanMode]).toEqual([
    organization,
    hasPlanMode,
  ]);
});

test('reads an event with or without its early wrapper', () => {
  const event = { kind: 'status_change', chat: { id: 'c' } };
  for (const frame of [event, { type: 'data', data: event }])
    expect(ChatEvent.parse(frame)).toMatchObject(event);
});
