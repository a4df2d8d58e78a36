import { countOf, type Redactor } from '@quarterdeck/base';
import { changes, itemsThatFit, ok, type Outcome, warning } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { actOnSelection, AgentSelection } from '../bulk.js';
import { defineTool } from '../define-tool.js';
import type { Interruption } from '../repositories/conversation.js';
import { cancelWork } from '../services/messenger.js';
import { oneOrMany, preview } from './shared/selection.js';

const Cancellation = z.object({
  agent_name: z.string(),
  interrupted: z.boolean(),
  still_queued: z.array(z.string()),
  dropped: z.array(z.string()),
});
type Cancellation = z.output<typeof Cancellation>;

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

export const cancelAgentTask = defineTool({
  name: 'cancel_agent_task',
  title: "Interrupt agents' work",
  description: "Ends agents' present turns, sub-agents included. The workspaces keep running.",
  input: AgentSelection.extend({
    clear_queue: z.boolean().default(false).describe('Else queued messages run next.'),
  }),
  // Programs rely on the fields of one agent, so for several they sum up the rows.
  output: oneOrMany(Cancellation.shape).extend(Cancellation.shape),
  annotations: changes({ destructive: true, idempotent: false }),
  cli: {
    positional: ['agent_name'],
    several: 'each',
    view: ({ still_queued, dropped }) => [{ facts: { still_queued, dropped } }],
  },
  async handler({ clear_queue, ...selection }, context) {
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
  },
});
