import { AppError } from '@quarterdeck/base';
import { changes, failed, ok, type Outcome, type Tool, warning } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { STATUSES, WaitSeconds } from '../../agent.js';
import { actOnSelection, AgentSelection } from '../../bulk.js';
import { defineTool } from '../../define-tool.js';
import type { AgentRecord } from '../../repositories/conversation.js';
import type { Services } from '../../services.js';
import { describeHalt } from '../../services/halt.js';
import type { Change } from '../../services/lifecycle.js';
import { statusOf, warningOf } from '../../services/status.js';
import { oneOrMany, preview } from './selection.js';

const WORDS = {
  start: { order: 'Start', verb: 'Started', already: 'was running already' },
  stop: { order: 'Stop', verb: 'Stopped', already: 'was stopped already' },
};

const output = oneOrMany({ agent_name: z.string(), status: z.enum(STATUSES), dropped: z.array(z.string()) });

type Transition = keyof typeof WORDS;
type Result = Outcome<z.input<typeof output>>;

const say = (...sentences: (string | false | undefined)[]): string => sentences.filter(Boolean).join(' ');

function previewOf(transition: Transition, record: AgentRecord): Result {
  const { name: agent_name } = record.workspace;
  const { status } = statusOf(record);
  const isCut = transition === 'stop' && record.conversation.activity.state === 'busy';
  const notes = [isCut && 'Its work would be interrupted, and any queued messages dropped.'];
  return preview(`${WORDS[transition].order} "${agent_name}", which is ${status}.`, notes, {
    agent_name,
    status,
  });
}

function outcomeOf(
  transition: Transition,
  { conversation }: AgentRecord,
  { result, workspace, halt }: Change,
): Result {
  const { verb, already } = WORDS[transition];
  const [name, agent_name] = [`${transition}_agent`, workspace.name];
  // A task's report stems from before the build, so it says nothing about now.
  const isStale = result === 'done' && !conversation.runsOnServer;
  const after = {
    workspace,
    conversation: isStale ? { ...conversation, activity: { state: 'starting' as const } } : conversation,
  };
  const { status, status_reason } = statusOf(after);
  const data = { agent_name, status, dropped: halt?.queue.length ? halt.queue : undefined };
  const halted = halt ? describeHalt(halt) : '';
  if (result === 'undone') {
    const message = `"${agent_name}" did ${transition}, but a later build has undone that.`;
    const hint = `Its chat or another client did so. Check it with get_agent_details, then call ${name} again.`;
    return failed(new AppError('conflict', say(message, halted), { hint }), data);
  }
  if (result === 'pending')
    return warning(
      say(`"${agent_name}" is still ${status}.`, halted, `Call ${name} again to wait for it.`),
      data,
    );
  const caveat = say(
    halt?.hasEnded === false && 'Its chat was not seen to stop: check it with get_agent_details.',
    (status === 'failed' || status === 'disconnected') &&
      `It is ${status}. ${status_reason} Try restart_agent.`,
    warningOf(after),
  );
  const done = result === 'done' ? `${verb} "${agent_name}".` : `"${agent_name}" ${already}.`;
  return (caveat || halted ? warning : ok)(say(done, halted, caveat), data);
}

/** Stopping and starting differ only in their words. */
export function transitionTool(
  transition: Transition,
  texts: { title: string; description: string },
): Tool<Services> {
  return defineTool({
    name: `${transition}_agent`,
    ...texts,
    input: AgentSelection.extend({ timeout_seconds: WaitSeconds }),
    output,
    annotations: changes({ destructive: transition === 'stop', idempotent: true }),
    cli: { positional: ['agent_name'], several: { list: 'agent_names' } },
    handler(selection, context) {
      const verb = selection.dry_run ? `Would ${transition}` : WORDS[transition].verb;
      return actOnSelection(selection, context, verb, async (wanted, call) => {
        const record = await call.directory.require(wanted, call.signal);
        if (selection.dry_run) return previewOf(transition, record);
        return outcomeOf(transition, record, await context.services.lifecycle[transition](record, call));
      });
    },
  });
}
