import { ok, type Outcome, type ToolContext, warning } from '@quarterdeck/mcp-core';
import { actOnSelection } from '../bulk.js';
import type { Services } from '../services.js';
import { checkReceiver, sendInput } from '../services/messenger.js';
import { Offers } from '../services/offers.js';
import { turnOptions } from '../services/steering.js';
import type { SendReply, SendRequest } from '../tools/send-agent-input.js';
import { preview } from './preview.js';

const BUSY_NOTES = {
  chat: 'It is busy, so the input would be queued.',
  task: 'It is busy, and would refuse it.',
};

export function send(
  { input, when_busy, model, effort, plan, ...selection }: SendRequest,
  context: ToolContext<Services>,
): Promise<Outcome<SendReply>> {
  const offers = new Offers(context.services, context.signal);
  const verb = selection.dry_run ? 'Would send to' : 'Sent to';
  return actOnSelection<SendReply>(selection, context, verb, async (wanted, call) => {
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
}
