import { expect, test } from 'vitest';
import { runTool } from '../../test/fakes.js';
import { listAgents } from './list-agents.js';

const agent = (name, status) => ({
  name,
  status,
  status_reason: null,
  project: 'web',
  role: null,
  last_task: null,
  created_at: null,
});

test('counts the whole fleet and says how to get the next page', async () => {
  const directory = { list: async () => [agent('a', 'busy'), agent('b', 'idle'), agent('c', 'busy')] };
  expect(await runTool(listAgents, { limit: 1 }, { directory })).toMatchObject({
    message: '3 agents: 1 idle, 2 busy. Showing 1 to 1; pass offset 1 for more.',
    data: { agents: [{ name: 'a' }], total_count: 3, next_offset: 1 },
  });
});

test('refuses a status that does not exist', () => {
  expect(listAgents.input.safeParse({ status_filter: 'offline' }).success).toBe(false);
});
