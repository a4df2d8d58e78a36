import { expect, test } from 'vitest';
import { openFacade } from '../../../test/facade.js';

test('lists the active blueprints, without their prompts', async () => {
  const { data, text } = await (await openFacade()).call('list_agent_blueprints');
  expect(data.blueprints.map(({ name }) => name)).toEqual(['planner', 'reviewer', 'unwired']);
  expect(data.blueprints[1]).toEqual({
    name: 'reviewer',
    description: 'Reviews',
    type: 'autonomous',
    tags: ['code', 'review'],
    parameters_schema: null,
  });
  expect(text).not.toContain('Private');
});

test("lists only those with all of the caller's tags", async () => {
  const { data } = await (
    await openFacade()
  ).call('list_agent_blueprints', {}, { 'x-agent-tags': ' code , review,' });
  expect(data).toMatchObject({ blueprints: [{ name: 'reviewer' }], total_count: 1 });
});

test('names an unusable setting', async () => {
  const { error } = await (
    await openFacade({ AGENT_ORCHESTRATOR_API_URL: 'localhost:1' })
  ).call('list_agent_blueprints');
  expect(error).toMatchObject({
    code: 'not_configured',
    message: expect.stringContaining('AGENT_ORCHESTRATOR_API_URL must be'),
  });
});
