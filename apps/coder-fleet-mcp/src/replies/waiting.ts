import { clip, countOf, type Redactor } from '@quarterdeck/base';
import { jsonBytes, ok, type Outcome, PAGE_BYTES, type ToolContext, warning } from '@quarterdeck/mcp-core';
import type { Services } from '../services.js';
import { shareRoom } from '../services/share-room.js';
import { warningOf } from '../services/status.js';
import type { WatchedAgent } from '../services/watched-agents.js';
import type { WaitReply, WaitRequest } from '../tools/wait-for-agents.js';

const namesOf = (agents: WatchedAgent[]): string[] => agents.map(({ name }) => name);
const listed = (agents: WatchedAgent[]): string => clip(namesOf(agents).join(', '), 300);

function rowsOf(ended: WatchedAgent[], room: number, redactor: Redactor): WaitReply['agents'] {
  const rows = ended.map(({ name, status, reason, record, awaits, isCutOff }) => ({
    name,
    status,
    // The reason of an idle chat in plan mode points to this very tool.
    status_reason:
      (status === 'idle' && record?.conversation.activity.awaitsReply ? warningOf(record) : reason) ??
      undefined,
    awaits,
    interrupted: isCutOff || undefined,
    pull_request_url: record?.conversation.pullRequest?.url ?? undefined,
    answer: null,
    answer_is_cut: true,
  }));
  return shareRoom(
    ended.map(({ answer = '' }) => redactor.mask(answer)),
    room - jsonBytes(rows),
  ).map(({ text, next_offset }, index) => ({
    ...rows[index]!,
    answer: text || null,
    answer_is_cut: next_offset === undefined ? undefined : true,
  }));
}

export async function wait(
  { agent_names = [], name_pattern, mode }: WaitRequest,
  { services: { waiter, redactor }, ...call }: ToolContext<Services>,
): Promise<Outcome<WaitReply>> {
  const condition = { names: agent_names, pattern: name_pattern, goal: 'finished' as const, mode };
  const { done, agents } = await waiter.until(condition, call);
  const working = agents.filter(({ waitState }) => waitState === 'pending');
  const ended = agents.filter(({ waitState }) => waitState !== 'pending');
  const troubled = ended.filter(({ waitState }) => waitState !== 'reached');
  const asking = ended.filter(({ waitState, awaits }) => waitState === 'reached' && awaits);
  const cutOff = ended.filter(({ isCutOff }) => isCutOff);
  const amiss = ended.filter(({ record }) => record && warningOf(record));
  const queued = working.filter(({ isQueued }) => isQueued);
  const lists = { still_working: namesOf(working), queued_for_capacity: namesOf(queued) };
  const rows = rowsOf(ended, PAGE_BYTES - jsonBytes(lists), redactor);
  const cut = rows.filter(({ answer_is_cut }) => answer_is_cut);
  const sentences = [
    `${ended.length - troubled.length - asking.length - cutOff.length} of ${countOf(agents.length, 'agent')} finished.`,
    asking.length > 0 &&
      `Waiting for your reply: ${listed(asking)}. Use send_agent_input, with plan: false to have a plan carried out.`,
    cutOff.length > 0 &&
      `Interrupted before an answer: ${listed(cutOff)}. send_agent_input can tell them to go on.`,
    amiss.length > 0 && `Startup scripts failed or timed out for: ${listed(amiss)}.`,
    troubled.length > 0 && `Failed, gone or unable to go on: ${listed(troubled)}.`,
    working.length > 0 && `Still working: ${listed(working)}.`,
    working.length === 1 && working[0]?.reason,
    queued.length > 0 && `Queued for the licence's capacity: ${listed(queued)}.`,
    !done && 'Time ran out: call again with still_working as agent_names.',
    cut.some(({ awaits }) => awaits !== 'plan') && 'get_agent_logs has the answers that are cut.',
    cut.some(({ awaits }) => awaits === 'plan') &&
      (rows.length > 1
        ? 'For a plan that is cut, wait for its agent alone.'
        : "The plan's end is in its chat in Coder."),
  ];
  return (done && troubled.length + asking.length + cutOff.length + amiss.length === 0 ? ok : warning)(
    sentences.filter(Boolean).join(' '),
    {
      done,
      agents: rows,
      ...lists,
    },
  );
}
