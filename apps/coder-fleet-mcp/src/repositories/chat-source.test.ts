import { expect, test, vi } from 'vitest';
import { callWithin, signal, workspaceWith } from '../../test/fakes.js';
import { ChatSource } from './chat-source.js';

const labels = { 'quarterdeck.agent': 'fix' };
const ours = { id: 'ours', workspace_id: 'w', status: 'running', labels, updated_at: '1', children: [] };
const newer = { id: 'newer', workspace_id: 'w', labels: {}, updated_at: '2', children: [] };
const sourceWith = (more = {}, workspaces = {}) =>
  new ChatSource(
    {
      traits: {},
      list: async () => [newer, ours],
      get: async () => ours,
      latestOf: async () => newer,
      ...more,
    },
    workspaces,
  );

test('our chat stands for the workspace, though another is newer', async () => {
  const expected = { id: 'ours', ownsWorkspace: true };
  expect((await sourceWith().index(signal))(workspaceWith())).toMatchObject(expected);
  expect(await sourceWith().find(workspaceWith(), signal)).toMatchObject(expected);
});

test('a chat of an earlier workspace of the same name does not count', async () => {
  expect(await sourceWith().find(workspaceWith({}, { id: 'second' }), signal)).toMatchObject({
    ownsWorkspace: false,
  });
});

test("a renamed workspace's chat is no leftover", async () => {
  expect(await sourceWith({}, { get: async () => workspaceWith() }).leftovers('fix', signal)).toEqual([]);
  expect(await sourceWith({}, { get: async () => undefined }).leftovers('FIX', signal)).toHaveLength(1);
});

test('reads back only as far as needed', async () => {
  const messages = async (_, { before_id = 100 }) => ({
    messages: [{ id: before_id - 1, content: [] }],
    has_more: true,
  });
  const conversation = await sourceWith({ messages }).find(workspaceWith(), signal);
  expect(await conversation.readLog((entries) => entries.length === 2, signal)).toMatchObject({
    entries: [{ id: 99 }, { id: 98 }],
    isComplete: false,
  });
});

test('a chat that will not stop is not archived', async () => {
  const archive = vi.fn();
  const source = sourceWith({
    archive,
    messages: async () => ({ queued_messages: [] }),
    interrupt: async () => {},
  });
  expect(await (await source.find(workspaceWith(), signal)).archive(callWithin(0))).toBe(false);
  expect(archive).not.toHaveBeenCalled();
});
