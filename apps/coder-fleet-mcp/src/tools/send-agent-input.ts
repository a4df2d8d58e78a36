import { changes, ok, warning } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { AgentName, Prompt } from '../agent.js';
import { defineTool } from '../define-tool.js';

export const sendAgentInput = defineTool({
  name: 'send_agent_input',
  title: 'Send input to an agent',
  description:
    'Sends an agent a message or its next task. A busy chat queues it; a busy task refuses it. Read the answer with get_agent_logs.',
  input: z.object({ agent_name: AgentName, input: Prompt }),
  output: z.object({ agent_name: z.string(), queued: z.boolean() }),
  annotations: changes({ destructive: false, idempotent: false, openWorld: true }),
  async handler({ agent_name, input }, { services, signal }) {
    const { name, queued, warnings } = await services.messenger.send(agent_name, input, signal);
    const done = queued
      ? `Queued for "${name}", which takes it up after its present work.`
      : `Sent to "${name}".`;
    const data = { agent_name: name, queued };
    return warnings.length > 0
      ? warning([done, ...warnings].join(' '), data)
      : ok(`${done} Read the answer with get_agent_logs.`, data);
  },
});
