import { AppError } from '@quarterdeck/base';
import { failed, ok, type Outcome, type ToolContext, warning } from '@quarterdeck/mcp-core';
import { actOnSelection, type AgentSelection } from '../bulk.js';
import type { AgentRecord } from '../repositories/conversation.js';
import type { Services } from '../services.js';
import { describeHalt } from '../services/halt.js';
import type { Change } from '../services/lifecycle.js';
import { statusOf, warningOf } from '../services/status.js';
import type { Transition, TransitionReply } from '../tools/shared/transition.js';
import { preview } from './preview.js';

const WORDS = {
  start: { order: 'Start', verb: 'Started', already: 'was running already' },
  stop: { order: 'Stop', verb: 'Stopped', already: 'was stopped already' },
};

type Result = Outcome<TransitionReply>;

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

export function stopOrStart(
  transition: Transition,
  selection: AgentSelection,
  context: ToolContext<Services>,
): Promise<Result> {
  const verb = selection.dry_run ? `Would ${transition}` : WORDS[transition].verb;
  return actOnSelection(selection, context, verb, async (wanted, call) => {
    const record = await call.directory.require(wanted, call.signal);
    if (selection.dry_run) return previewOf(transition, record);
    return outcomeOf(transition, record, await context.services.lifecycle[transition](record, call));
  });
}
