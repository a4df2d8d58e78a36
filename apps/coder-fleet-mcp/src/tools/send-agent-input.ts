import { changes, ok, warning } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { Prompt, Steering } from '../agent.js';
import { actOnSelection, AgentSelection } from '../bulk.js';
import { defineTool } from '../define-tool.js';
import { checkReceiver, sendInput } from '../services/messenger.js';
import { Offers } from '../services/offers.js';
import { turnOptions } from '../services/steering.js';
import { oneOrMany, preview } from './shared/selection.js';

const BUSY_NOTES = {
  chat: 'It is busy, so the input would be queued.',
  task: 'It is busy, and would refuse it.',
};

const output = oneOrMany({ agent_name: z.string(), queued: z.boolean() });

export const sendAgentInput = defineTool({
  name: 'send_agent_input',
  title: 'Send input to agents',
  description: 'Sends agents a message or their next task. Get the answers with wait_for_agents.',
  input: AgentSelection.extend({
    input: Prompt,
    when_busy: z.enum(['queue', 'interrupt']).default('queue').describe('Only chats have a queue.'),
    ...Steering.shape,
  }),
  output,
  annotations: changes({ destructive: false, idempotent: false, openWorld: true }),
  cli: { positional: ['agent_name', 'input'] },
  handler({ input, when_busy, model, effort, plan, ...selection }, context) {
    const offers = new Offers(context.services, context.signal);
    const verb = selection.dry_run ? 'Would send to' : 'Sent to';
    return actOnSelection<z.input<typeof output>>(selection, context, verb, async (wanted, call) => {
      const record = await call.directory.require(wanted, call.signal);
      const { name, organization_id } = record.workspace;
      const { kind, activity, modelId } = record.conversation;
      const isSteered = kind === 'chat' && (model ?? effort ?? plan);
      const access = isSteered ? await offers.inOrganization(organization_id) : undefined;
      const usual = access?.models?.find(({ id }) => id === modelId);
      const { options, caveat } = turnOptions({ model, effort, plan }, { ...access, kind }, usual);
      if (selection.dry_run) {
        const busy = when_busy === 'interrupt' ? 'Its work would be interrupted.' : BUSY_NOTES[kind];
        const notes = [...checkReceiver(record), caveat, activity.state === 'busy' && busy];
        return preview(`Send the input to "${name}".`, notes, { agent_name: name });
      }
      const { queued, warnings } = await sendInput(record, { input, whenBusy: when_busy, options }, call);
      const when =
        when_busy === 'interrupt'
          ? 'is being interrupted and takes it up after any earlier queued messages'
          : 'takes it up after its present work';
      const done = queued ? `Queued for "${name}", which ${when}.` : `Sent to "${name}".`;
      const data = { agent_name: name, queued };
      const isPlanning = activity.awaitsReply && plan === undefined;
      const notes = [
        ...warnings,
        caveat,
        isPlanning && 'It stays in plan mode until you send with plan: false.',
      ].filter(Boolean);
      return (notes.length > 0 ? warning : ok)([done, ...notes].join(' '), data);
    });
  },
});
