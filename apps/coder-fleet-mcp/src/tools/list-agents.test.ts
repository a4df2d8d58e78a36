import { expect, test } from 'vitest';
import { conversationWith, runTool, workspaceWith } from '../../test/fakes.js';
import { toAgent } from '../services/directory.js';
import { listAgents } from './list-agents.js';

const agent = (name, state) => {
  const record = {
    workspace: workspaceWith({}, { name }),
    conversation: conversationWith({ activity: { state } }),
  };
  return { record, agent: toAgent(record) };
};

test('counts the whole fleet and says how to get the next page', async () => {
  const agents = [agent('a', 'busy'), agent('b', 'idle'), agent('c', 'busy')];
  const directory = { list: async () => ({ agents, others: [] }) };
  expect(await runTool(listAgents, { limit: 1 }, { directory })).toMatchObject({
    message: '3 agents: 1 idle, 2 busy. Showing 1 to 1; pass offset 1 for more.',
    data: { agents: [{ name: 'a' }], total_count: 3, next_offset: 1 },
  });
});

test('refuses a status that does not exist', () => {
  expect(listAgents.input.safeParse({ status_filter: 'offline' }).success).toBe(false);
});
