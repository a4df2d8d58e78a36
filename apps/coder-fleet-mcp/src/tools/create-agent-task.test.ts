import { expect, test } from 'vitest';
import { runTool } from '../../test/fakes.js';
import { createAgentTask } from './create-agent-task.js';

const job = { name: 'fix', project: 'web', task: 'go' };

test.each([
  ['created', 'pending', 'ok'],
  ['existed', 'idle', 'warning'],
  ['adopted', 'failed', 'error'],
])('%s and %s is %s', async (result, status, outcome) => {
  const creator = { create: async () => ({ agent: { name: 'fix', status }, result }) };
  expect(await runTool(createAgentTask, job, { creator })).toMatchObject({
    status: outcome,
    data: { agent: { status } },
  });
});

test('refuses a blank task', () => {
  expect(createAgentTask.input.safeParse({ ...job, task: ' \n' }).success).toBe(false);
});
