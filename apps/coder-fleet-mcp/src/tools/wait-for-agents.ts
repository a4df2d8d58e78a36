import { clip, countOf, type Redactor } from '@quarterdeck/base';
import { jsonBytes, ok, PAGE_BYTES, READS, warning } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { AgentName, NamePattern, STATUSES } from '../agent.js';
import { defineTool } from '../define-tool.js';
import { shareRoom } from '../services/share-room.js';
import { warningOf } from '../services/status.js';
import { MAX_WATCHED } from '../services/waiter.js';
import type { WatchedAgent } from '../services/watched-agents.js';

const Ended = z.object({
  name: z.string(),
  status: z.enum(STATUSES),
  status_reason: z.string().optional(),
  pull_request_url: z.string().optional(),
  awaits: z.enum(['question', 'plan']).optional(),
  interrupted: z.boolean().optional(),
  answer: z.string().nullable(),
  answer_is_cut: z.boolean().optional(),
});

const namesOf = (agents: WatchedAgent[]): string[] => agents.map(({ name }) => name);
const listed = (agents: WatchedAgent[]): string => clip(namesOf(agents).join(', '), 300);

function rowsOf(ended: WatchedAgent[], room: number, redactor: Redactor): z.input<typeof Ended>[] {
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

export const waitForAgents = defineTool({
  name: 'wait_for_agents',
  title: 'Wait for agents',
  description:
    "Waits until any or all agents are idle, failed or gone. Returns each one's last answer and the names still working.",
  input: z.object({
    agent_names: z.array(AgentName).min(1).max(MAX_WATCHED).optional(),
    name_pattern: NamePattern.optional(),
    mode: z.enum(['all', 'any']).default('all'),
    timeout_seconds: z.int().min(0).max(3600).optional(),
  }),
  output: z.object({
    done: z.boolean(),
    agents: z.array(Ended),
    still_working: z.array(z.string()),
    queued_for_capacity: z.array(z.string()),
  }),
  annotations: READS,
  cli: {
    positional: ['agent_names'],
    view: ({ agents }) =>
      agents.flatMap(({ name, status, status_reason, pull_request_url, answer }) => [
        {
          prose: [`${name} is ${status}.`, status_reason, pull_request_url].filter(Boolean).join(' '),
          style: 'bold',
        },
        answer && { prose: answer, indent: 2 },
      ]),
  },
  async handler({ agent_names = [], name_pattern, mode }, { services: { waiter, redactor }, ...call }) {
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
  },
});
