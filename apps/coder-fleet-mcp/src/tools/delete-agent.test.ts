import { expect, test } from 'vitest';
import { runTool } from '../../test/fakes.js';
import { deleteAgent } from './delete-agent.js';

test.each([
  [{ status: 'deleted' }, 'ok', 'Deleted "Fix".'],
  [
    { status: 'deleting', unfinished: 'Slow.' },
    'warning',
    '"Fix" is being deleted. Slow. Call delete_agent again to finish.',
  ],
])('reports %j', async (deletion, status, message) => {
  const deleter = { delete: async () => ({ name: 'Fix', ...deletion }) };
  expect(await runTool(deleteAgent, { agent_name: 'fix' }, { deleter })).toMatchObject({ status, message });
});
