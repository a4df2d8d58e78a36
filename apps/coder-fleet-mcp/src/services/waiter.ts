import { AppError, countOf, Deadline, isAppError, sleep, withRetries } from '@quarterdeck/base';
import type { Call } from '@quarterdeck/mcp-core';
import pLimit from 'p-limit';
import { matchesName, type Status } from '../agent.js';
import type { AgentRepository } from '../repositories/agent-repository.js';
import type { AgentRecord } from '../repositories/conversation.js';
import {
  answerIn,
  type Goal,
  isReportCurrent,
  restsOnReport,
  type WaitState,
  waitStateOf,
} from './completion.js';
import { byName } from './directory.js';
import { statusOf } from './status.js';

interface Condition {
  goal: Goal;
  /** How many must be other than `pending`: all unless given. */
  mode?: 'any' | 'all';
}

export interface WatchedAgent {
  name: string;
  waitState: WaitState;
  status: Status;
  reason: string | null;
  /** The latest reading. Absent when the agent is gone. */
  record?: AgentRecord;
  /** Read only for the goal `finished`. */
  answer?: string;
  /** Whether it waits for the licence's capacity. Absent where Coder was not asked. */
  isQueued?: boolean;
}

interface WaitResult {
  /** False when time ran out. */
  done: boolean;
  agents: WatchedAgent[];
}

type WaitCall = Pick<Call, 'signal' | 'deadline' | 'progress'>;

/** As many as one reply has room for. */
export const MAX_WATCHED = 200;
/** Coder's list takes a request for each of these, so a larger fleet is read less often. */
const AGENTS_PER_REQUEST = 200;
const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 2000;
const LOGS_PER_SECOND = 50;
const CAPACITY_CHECKS = 20;
/** How far past the deadline the closing reads may begin. */
const CLOSING_MS = 3000;

const isOver = ({ waitState }: WatchedAgent): boolean => waitState !== 'pending';
const reportKey = ({ conversation: { id, activity } }: AgentRecord): string =>
  `${id} ${activity.report?.time}`;
const stillPending = (agent: WatchedAgent, reason: string): WatchedAgent => ({
  ...agent,
  waitState: 'pending',
  reason,
});
const OUTDATED = 'It has not reported since its latest input.';

/** Watches many agents through the fleet's list, and reads an agent's own log only when the wait looks over. */
export class Waiter {
  constructor(private readonly agents: Pick<AgentRepository, 'list' | 'find'>) {}

  /** The names that match now. Agents created later do not join a wait. */
  async matching(pattern: string, signal: AbortSignal): Promise<string[]> {
    const all = (await this.agents.list(signal)).map(({ workspace }) => workspace.name);
    const names = all.filter((name) => matchesName(name, pattern));
    if (names.length > 0) return names.sort(byName.compare);
    throw new AppError('not_found', `No agent's name matches "${pattern}".`, {
      hint: '* stands for any text and ? for one character. Call list_agents for the names.',
    });
  }

  /** For agents just created: a failure to watch them must not hide that they exist. */
  async untilWorking(names: string[], call: WaitCall): Promise<WatchedAgent[]> {
    try {
      return names.length > 0 ? (await this.until(names, { goal: 'working' }, call)).agents : [];
    } catch (error) {
      if (!isAppError(error) || call.signal.aborted) throw error;
      return names.map((name) => ({ name, waitState: 'pending', status: 'pending', reason: error.message }));
    }
  }

  async until(names: string[], { goal, mode = 'all' }: Condition, call: WaitCall): Promise<WaitResult> {
    const { signal, deadline } = call;
    const wanted = [...new Map(names.map((name) => [name.toLowerCase(), name])).values()];
    const isMet = (agents: WatchedAgent[]): boolean =>
      mode === 'any' ? agents.some(isOver) : agents.every(isOver);
    const outdated = new Set<string>();
    let fleet = await this.read(wanted, signal);
    let before: WatchedAgent[] = [];

    for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(pause * 1.5, LONGEST_PAUSE_MS)) {
      const isLast = deadline.hasPassed;
      const seen = watch(wanted, fleet, goal);
      let agents = seen.map((agent, index) => {
        const { record, waitState } = agent;
        if (record && restsOnReport(record) && outdated.has(reportKey(record)))
          return stillPending(agent, OUTDATED);
        // A restart passes through `stopped`, and a row can slip between two pages of a list.
        const mayPass =
          (waitState === 'stuck' || waitState === 'gone') && before[index]?.waitState !== waitState;
        return mayPass && !isLast ? { ...agent, waitState: 'pending' as const } : agent;
      });
      before = seen;
      if (goal === 'finished' && (isLast || isMet(agents)))
        agents = await checkAgainstLogs(agents, outdated, call);
      const done = isMet(agents);
      if (done || isLast) return { done, agents: await withCapacity(agents, signal) };

      const over = agents.filter(isOver).length;
      call.progress({ message: `Waiting for ${countOf(agents.length - over, 'agent')} of ${agents.length}` });
      const requests = Math.max(1, Math.ceil(fleet.length / AGENTS_PER_REQUEST));
      await sleep(Math.max(0, Math.min(pause * requests, deadline.leftMs)), signal);
      fleet = await withRetries(() => this.read(wanted, signal), {
        initialDelayMs: LONGEST_PAUSE_MS,
        deadline,
        signal,
        retryError: (error) => isAppError(error) && error.retryable,
      });
    }
  }

  /** One agent is read by itself, which spares Coder the list. */
  private async read(names: string[], signal: AbortSignal): Promise<AgentRecord[]> {
    if (names.length !== 1) return this.agents.list(signal);
    const { workspace, conversation } = await this.agents.find(names[0]!, signal);
    return workspace && conversation ? [{ workspace, conversation }] : [];
  }
}

function watch(names: string[], fleet: AgentRecord[], goal: Goal): WatchedAgent[] {
  const named = new Map(fleet.map((record) => [record.workspace.name.toLowerCase(), record]));
  return names.map((name) => {
    const record = named.get(name.toLowerCase());
    const waitState = waitStateOf(record, goal);
    if (record) {
      const { status, status_reason: reason } = statusOf(record);
      return { name: record.workspace.name, waitState, status, reason, record };
    }
    return {
      name,
      waitState,
      status: 'deleted',
      reason: 'No agent has this name: it is deleted, misspelt, or a workspace without a chat or task.',
    };
  });
}

/** Checks each ending against the agent's log, at a fixed pace, and takes the answer from it. */
async function checkAgainstLogs(
  agents: WatchedAgent[],
  outdated: Set<string>,
  call: WaitCall,
): Promise<WatchedAgent[]> {
  const start = Deadline.in(0);
  let reads = 0;
  return pLimit(8).map(agents, async (agent) => {
    const { record } = agent;
    if (!record || !isOver(agent)) return agent;
    const unchecked = (why: string): WatchedAgent =>
      restsOnReport(record)
        ? stillPending(agent, `Its report is not checked against its log. ${why}`)
        : agent;
    const readAt = start.plus(Math.floor(reads++ / LOGS_PER_SECOND) * 1000);
    if (readAt.leftMs >= call.deadline.plus(CLOSING_MS).leftMs) return unchecked('Time ran out.');
    if (!readAt.hasPassed) await sleep(readAt.leftMs, call.signal);
    try {
      const { entries } = await record.conversation.readLog(() => true, call.signal);
      if (!restsOnReport(record) || isReportCurrent(record, entries))
        return { ...agent, answer: answerIn(entries) };
      // An outdated report stays so, and its log need not be read again.
      if (record.conversation.activity.report?.time) outdated.add(reportKey(record));
      return stillPending(agent, OUTDATED);
    } catch (error) {
      if (!isAppError(error) || call.signal.aborted) throw error;
      return unchecked(error.message);
    }
  });
}

/** Coder tells this of one chat at a time, so only the newest are asked: they are the likeliest to be queued. */
async function withCapacity(agents: WatchedAgent[], signal: AbortSignal): Promise<WatchedAgent[]> {
  const created = ({ record }: WatchedAgent): string => record?.workspace.created_at ?? '';
  const asked = new Set(
    agents
      .filter(({ record }) => record?.conversation.isQueued && record.conversation.activity.state === 'busy')
      .sort((a, b) => created(b).localeCompare(created(a)))
      .slice(0, CAPACITY_CHECKS),
  );
  return pLimit(8).map(agents, async (agent) => {
    if (!asked.has(agent)) return agent;
    const isQueued = await agent.record?.conversation.isQueued?.(signal).catch((error: unknown) => {
      if (isAppError(error) && !signal.aborted) return undefined;
      throw error;
    });
    return { ...agent, isQueued };
  });
}
