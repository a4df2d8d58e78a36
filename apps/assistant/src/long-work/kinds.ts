// The kinds of work that outlast a turn: which replies speak of them, and how each is followed to its end.
import type { LongWork, Report } from '@quarterdeck/assistant-wire';
import type { Envelope } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { leavesOutcomeOpen } from '../chat/open-outcome.js';

type Fields = Record<string, unknown>;

/** What a tool's reply says of one piece of work. */
interface Sighting extends LongWork {
  isOver: boolean;
}

/** A report. `key` makes it the same as one that was read before. */
export type Finding = Omit<Report, keyof LongWork> & { key?: string };

interface Follower {
  tool: string;
  arguments(id: string): Fields;
  /** Empty while there is nothing to tell. Undefined if the reply is not about the work. */
  read(envelope: Envelope): Finding[] | undefined;
}

const Session = z.object({
  session_id: z.string(),
  run_id: z.string().optional(),
  status: z.string().optional(),
  title: z.string().optional(),
  awaited_session_ids: z.array(z.string()).optional(),
  requests: z.array(z.object({ request_id: z.string(), kind: z.string(), summary: z.string() })).optional(),
  result_text: z.string().optional(),
  result_data: z.unknown().optional(),
});
const Sessions = z.object({ ended: z.array(Session), working: z.array(Session) });
const Merge = z.object({
  merge_id: z.string(),
  pending: z.array(z.string()).optional(),
  results: z.array(z.object({ session_id: z.string(), message: z.string() })),
});
const AgentWait = z.object({
  agents: z.array(
    z.object({
      name: z.string(),
      status: z.string(),
      status_reason: z.string().optional(),
      awaits: z.string().optional(),
      answer: z.string().nullable(),
    }),
  ),
  still_working: z.array(z.string()),
});
const Tasked = z.object({
  agent: z.object({ name: z.string() }).optional(),
  agent_name: z.string().optional(),
  effect: z.string().optional(),
  results: z
    .array(z.object({ name: z.string(), success: z.boolean(), effect: z.string().optional() }))
    .optional(),
});

/** An interim answer is followed by another, once the session's children have reported. */
const hasEnded = ({ status = 'pending', awaited_session_ids = [] }: z.output<typeof Session>): boolean =>
  !['pending', 'running', 'stopping'].includes(status) && awaited_session_ids.length === 0;

/** A merge that the server lost sight of may well go on. One whose runner died has the same code, but may be sent again. */
const isMergeOver = ({ error }: Envelope, { pending }: z.output<typeof Merge>): boolean =>
  error ? !leavesOutcomeOpen(error) : pending === undefined;

function ofSession({ success, data }: Envelope): Sighting[] {
  const session = Session.safeParse(data).data;
  if (!session || (!success && !session.run_id)) return [];
  return [{ kind: 'session', id: session.session_id, isOver: hasEnded(session) }];
}

function ofSessions({ data }: Envelope): Sighting[] {
  const { ended = [], working = [] } = Sessions.safeParse(data).data ?? {};
  return [...ended, ...working].map((row) => ({
    kind: 'session',
    id: row.session_id,
    isOver: ended.includes(row),
  }));
}

function ofMerge(envelope: Envelope): Sighting[] {
  const merge = Merge.safeParse(envelope.data).data;
  return merge ? [{ kind: 'merge', id: merge.merge_id, isOver: isMergeOver(envelope, merge) }] : [];
}

function ofTaskedAgents({ success, data }: Envelope): Sighting[] {
  const { agent, agent_name = agent?.name, effect, results } = Tasked.safeParse(data).data ?? {};
  const rows = results ?? (agent_name ? [{ name: agent_name, success, effect }] : []);
  // Only a dry run has an effect to describe.
  return rows
    .filter((row) => row.success && !row.effect)
    .map(({ name }) => ({ kind: 'agent', id: name, isOver: false }));
}

function ofAwaitedAgents({ data }: Envelope): Sighting[] {
  const { agents = [], still_working = [] } = AgentWait.safeParse(data).data ?? {};
  const names = [...agents.map(({ name }) => name), ...still_working];
  return names.map((id) => ({ kind: 'agent', id, isOver: !still_working.includes(id) }));
}

const SIGHTINGS = new Map<string, (envelope: Envelope) => Sighting[]>([
  ['start_agent_session', ofSession],
  ['resume_agent_session', ofSession],
  ['send_todo_to_agent', ofSession],
  ['get_agent_session_result', ofSession],
  ['wait_for_agent_sessions', ofSessions],
  ['merge_agent_sessions', ofMerge],
  ['create_agent_task', ofTaskedAgents],
  ['create_agent_tasks', ofTaskedAgents],
  ['send_agent_input', ofTaskedAgents],
  ['wait_for_agents', ofAwaitedAgents],
]);

export const mayTakeLong = (tool: string): boolean => SIGHTINGS.has(tool);

export const sightingsIn = (tool: string, envelope: Envelope): Sighting[] =>
  SIGHTINGS.get(tool)?.(envelope) ?? [];

export const keyOf = ({ kind, id }: LongWork): string => `${kind}:${id}`;

const WAITS = new Map<string, [LongWork['kind'], argument: string]>([
  ['get_agent_session_result', ['session', 'session_id']],
  ['wait_for_agent_sessions', ['session', 'session_ids']],
  ['merge_agent_sessions', ['merge', 'merge_id']],
  ['wait_for_agents', ['agent', 'agent_names']],
]);

/** The work that a call does nothing but wait for. */
export function awaitedBy(tool: string, args: Fields): LongWork[] {
  const [kind, argument = ''] = WAITS.get(tool) ?? [];
  return [args[argument]].flat().flatMap((id) => (kind && typeof id === 'string' ? [{ kind, id }] : []));
}

const stateOf = ({ status }: Envelope): Finding['state'] =>
  (({ ok: 'done', warning: 'warning', error: 'failed' }) as const)[status];

export const FOLLOWERS: Record<LongWork['kind'], Follower> = {
  session: {
    tool: 'get_agent_session_result',
    arguments: (session_id) => ({ session_id }),
    read(envelope) {
      const session = Session.safeParse(envelope.data).data;
      if (!session?.status) return undefined;
      const { title, requests = [], run_id: key, result_text, result_data } = session;
      if (!hasEnded(session))
        return requests.map(({ request_id, kind, summary }) => ({
          key: request_id,
          state: 'asks',
          title,
          message: kind === 'permission' ? 'The agent asks for permission.' : 'The agent has a question.',
          detail: summary,
        }));
      const detail = result_text || (result_data ? JSON.stringify(result_data) : undefined);
      return [{ key, state: stateOf(envelope), title, message: envelope.message, detail }];
    },
  },
  merge: {
    tool: 'merge_agent_sessions',
    arguments: (merge_id) => ({ merge_id }),
    read(envelope) {
      const merge = Merge.safeParse(envelope.data).data;
      if (!merge) return undefined;
      if (!isMergeOver(envelope, merge)) return [];
      const detail = merge.results.map(({ session_id, message }) => `${session_id}: ${message}`).join('\n\n');
      return [{ key: merge.merge_id, state: stateOf(envelope), message: envelope.message, detail }];
    },
  },
  agent: {
    tool: 'wait_for_agents',
    arguments: (name) => ({ agent_names: [name] }),
    read: (envelope) =>
      AgentWait.safeParse(envelope.data).data?.agents.map(
        ({ name, status, status_reason, awaits, answer }) => ({
          state: awaits ? 'asks' : status === 'failed' ? 'failed' : stateOf(envelope),
          message: awaits
            ? `${name} waits for your reply to its ${awaits}.`
            : [`${name} is ${status}.`, status_reason].filter(Boolean).join(' '),
          detail: answer ?? undefined,
        }),
      ),
  },
};
