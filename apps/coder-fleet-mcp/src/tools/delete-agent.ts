import { changes, ok, warning } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { AgentName } from '../agent.js';
import { defineTool } from '../define-tool.js';

export const deleteAgent = defineTool({
  name: 'delete_agent',
  title: 'Delete an agent',
  description:
    "Deletes an agent's workspace with all its files, waits for that, then archives its chat. It cannot be undone.",
  input: z.object({
    agent_name: AgentName,
    force: z
      .boolean()
      .default(false)
      .describe("Needed if its chat was not created here: it may be someone's everyday workspace."),
    timeout_seconds: z.int().min(1).max(600).optional().describe('How long to wait.'),
  }),
  output: z.object({ agent_name: z.string(), status: z.enum(['deleting', 'deleted']) }),
  annotations: changes({ destructive: true, idempotent: true }),
  async handler({ agent_name, force }, { services, ...call }) {
    const { name, status, unfinished } = await services.deleter.delete(agent_name, { force }, call);
    const done = status === 'deleted' ? `Deleted "${name}".` : `"${name}" is being deleted.`;
    const data = { agent_name: name, status };
    return unfinished
      ? warning(`${done} ${unfinished} Call delete_agent again to finish.`, data)
      : ok(done, data);
  },
});
