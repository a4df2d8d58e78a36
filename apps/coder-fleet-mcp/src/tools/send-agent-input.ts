import { changes, ok, warning } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { Prompt } from '../agent.js';
import { actOnSelection, AgentSelection } from '../bulk.js';
import { defineTool } from '../define-tool.js';
import { sendInput } from '../services/messenger.js';
import { oneOrMany } from './shared/selection.js';

export const sendAgentInput = defineTool({
  name: 'send_agent_input',
  title: 'Send input to agents',
  description: 'Sends agents a message or their next task. Get the answers with wait_for_agents.',
  input: AgentSelection.extend({
    input: Prompt,
    when_busy: z.enum(['queue', 'interrupt']).default('queue').describe('Only chats have a queue.'),
  }),
  output: oneOrMany({ agent_name: z.string(), queued: z.boolean() }),
  annotations: changes({ destructive: false, idempotent: false, openWorld: true }),
  cli: { positional: ['agent_name', 'input'] },
  handler: ({ input, when_busy, ...selection }, context) =>
    actOnSelection(selection, context, 'Sent to', async (wanted, call) => {
      const record = await call.directory.require(wanted, call.signal);
      const { name } = record.workspace;
      const { queued, warnings } = await sendInput(record, input, when_busy, call);
      const when =
        when_busy === 'interrupt'
          ? 'is being interrupted and takes it up after any earlier queued messages'
          : 'takes it up after its present work';
      const done = queued ? `Queued for "${name}", which ${when}.` : `Sent to "${name}".`;
      const data = { agent_name: name, queued };
      return warnings.length > 0 ? warning([done, ...warnings].join(' '), data) : ok(done, data);
    }),
});
