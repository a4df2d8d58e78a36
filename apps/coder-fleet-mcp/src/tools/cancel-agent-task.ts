import { countOf } from '@quarterdeck/base';
import { changes, ok, warning } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { AgentName } from '../agent.js';
import { defineTool } from '../define-tool.js';
import { cancelWork } from '../services/messenger.js';

export const cancelAgentTask = defineTool({
  name: 'cancel_agent_task',
  title: "Interrupt an agent's work",
  description: "Ends an agent's present turn and says what is still queued. The workspace keeps running.",
  input: z.object({
    agent_name: AgentName,
    clear_queue: z.boolean().default(false).describe('Else queued messages run next.'),
  }),
  output: z.object({
    agent_name: z.string(),
    interrupted: z.boolean(),
    still_queued: z.array(z.string()),
    dropped: z.array(z.string()),
  }),
  annotations: changes({ destructive: true, idempotent: false }),
  cli: { several: 'each', view: ({ still_queued, dropped }) => [{ facts: { still_queued, dropped } }] },
  async handler({ agent_name, clear_queue }, { services, ...call }) {
    const record = await services.directory.require(agent_name, call.signal);
    const { name } = record.workspace;
    const { wasWorking, hasEnded, queue } = await cancelWork(record, clear_queue, call);
    const texts = queue.map((text) => services.redactor.mask(text, { maxLength: 500 }));
    const data = {
      agent_name: name,
      interrupted: wasWorking && hasEnded,
      still_queued: clear_queue ? [] : texts,
      dropped: clear_queue ? texts : [],
    };
    if (!hasEnded)
      return warning(`"${name}" was told to stop but still works. Check it with get_agent_details.`, data);
    const done = wasWorking ? `Interrupted "${name}".` : `"${name}" was not working.`;
    const messages = countOf(queue.length, 'queued message');
    if (queue.length === 0) return ok(done, data);
    if (!clear_queue && !wasWorking)
      return warning(`${done} It still holds ${messages}; pass clear_queue to drop what is queued.`, data);
    return clear_queue
      ? ok(`${done} Dropped ${messages}.`, data)
      : warning(`${done} It goes on with ${messages}; pass clear_queue to prevent that.`, data);
  },
});
