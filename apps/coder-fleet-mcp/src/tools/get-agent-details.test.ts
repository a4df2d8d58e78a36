import { expect, test } from 'vitest';
import { runTool } from '../../test/fakes.js';
import { getAgentDetails } from './get-agent-details.js';

test('answers with the name as Coder spells it', async () => {
  const directory = { details: async () => ({ name: 'Fix', status: 'idle' }) };
  expect((await runTool(getAgentDetails, { agent_name: 'fix' }, { directory })).message).toBe(
    '"Fix" is idle.',
  );
});
