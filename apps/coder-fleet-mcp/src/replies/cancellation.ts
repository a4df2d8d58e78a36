import { countOf, type Redactor } from '@quarterdeck/base';
import { itemsThatFit, ok, type Outcome, type ToolContext, warning } from '@quarterdeck/mcp-core';
import { actOnSelection } from '../bulk.js';
import type { Interruption } from '../repositories/conversation.js';
import type { Services } from '../services.js';
import { cancelWork } from '../services/messenger.js';
import type { Cancellation, CancelReply, CancelRequest } from '../tools/cancel-agent-task.js';
import { preview } from './preview.js';

/** For several agents, each row has its own texts, so the lists of all get little room. */
const LIST_BYTES = 2000;

function outcomeOf(
  name: string,
  { wasWorking, hasEnded, queue }: Interruption,
  isCleared: boolean,
  redactor: Redactor,
): Outcome<Cancellation> {
  const texts = queue.map((text) => redactor.mask(text, { maxLength: 500 }));
  const data = {
    agent_name: name,
    interrupted: wasWorking && hasEnded,
    still_queued: isCleared ? [] : texts,
    dropped: isCleared ? texts : [],
  };
  if (!hasEnded)
    return warning(`"${name}" was told to stop but still works. Check it with get_agent_details.`, data);
  const done = wasWorking ? `Interrupted "${name}".` : `"${name}" was not working.`;
  const messages = countOf(queue.length, 'queued message');
  if (queue.length === 0) return ok(done, data);
  if (isCleared) return ok(`${done} Dropped ${messages}.`, data);
  return wasWorking
    ? warning(`${done} It goes on with ${messages}; pass clear_queue to prevent that.`, data)
    : warning(`${done} It still holds ${messages}; pass clear_queue to drop what is queued.`, data);
}

export async function cancel(
  { clear_queue, ...selection }: CancelRequest,
  context: ToolContext<Services>,
): Promise<Outcome<CancelReply>> {
  const verb = selection.dry_run ? 'Would interrupt' : 'Cancelled the work of';
  const done: Interruption[] = [];
  const outcome = await actOnSelection(selection, context, verb, async (wanted, call) => {
    const record = await call.directory.require(wanted, call.signal);
    const { name } = record.workspace;
    if (!selection.dry_run) {
      const interruption = await cancelWork(record, clear_queue, call);
      done.push(interruption);
      return outcomeOf(name, interruption, clear_queue, context.services.redactor);
    }
    const state = record.conversation.activity.state === 'busy' ? 'working' : 'not working';
    const action = `Interrupt "${name}", which is ${state}${clear_queue ? ', and drop its queued messages' : ''}.`;
    return preview(action, [], { agent_name: name, interrupted: false, still_queued: [], dropped: [] });
  });
  const { data } = outcome;
  if (!data || !('results' in data)) return { ...outcome, data };
  const all = (field: 'still_queued' | 'dropped'): string[] =>
    itemsThatFit(
      data.results.flatMap((row) => row[field] ?? []),
      LIST_BYTES,
    );
  const summary = {
    agent_name: selection.name_pattern ?? countOf(data.results.length, 'agent'),
    interrupted: done.some(({ wasWorking, hasEnded }) => wasWorking && hasEnded),
    still_queued: all('still_queued'),
    dropped: all('dropped'),
  };
  return { ...outcome, data: { ...summary, ...data } };
}
