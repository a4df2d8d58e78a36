import { expect, test } from 'vitest';
import { runTool } from '../../test/fakes.js';
import { sendAgentInput } from './send-agent-input.js';

test.each([
  [{ queued: false, warnings: [] }, 'ok', /^Sent to "Fix"/],
  [{ queued: true, warnings: ['It is stopped.'] }, 'warning', /^Queued.*It is stopped\.$/],
])('reports %j', async (delivery, status, message) => {
  const messenger = { send: async () => ({ name: 'Fix', ...delivery }) };
  expect(await runTool(sendAgentInput, { agent_name: 'fix', input: 'go' }, { messenger })).toMatchObject({
    status,
    message: expect.stringMatching(message),
  });
});
