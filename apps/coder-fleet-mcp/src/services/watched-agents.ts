import { Deadline, isAppError } from '@quarterdeck/base';
import pLimit from 'p-limit';
import type { Status } from '../agent.js';
import type { Lookup } from '../repositories/agent-repository.js';
import type { AgentRecord, LastTurn } from '../repositories/conversation.js';
import { isComing } from '../repositories/workspace-state.js';
import { type Goal, isReportCurrent, restsOnReport, type WaitState, waitStateOf } from './completion.js';
import { hasFinishedBeforeStop, statusOf } from './status.js';
import type { TurnReader } from './turn-reader.js';

export interface WatchedAgent extends Pick<LastTurn, 'answer' | 'awaits'> {
  name: string;
  waitState: WaitState;
  status: Status;
  reason: string | null;
  /** It is at rest, but its last turn broke off before an answer. */
  isCutOff?: boolean;
  /** The latest reading. Absent when the agent is gone. */
  record?: AgentRecord;
  /** Whether it waits for the licence's capacity. Absent where Coder was not asked. */
  isQueued?: boolean;
}

/** @limit The newest busy chats that a wait asks whether they are queued for the licence's capacity. */
const CAPACITY_CHECKS = 20;
/** How long after its start a workspace may still get a chat from a creation under way. */
const CHAT_DUE_MS = 6000;
const OUTDATED = 'It has not reported since its latest input.';

export const isOver = ({ waitState }: WatchedAgent): boolean => waitState !== 'pending';
const reportKey = ({ conversation: { id, activity } }: AgentRecord): string =>
  `${id} ${activity.report?.time}`;
const stillPending = (agent: WatchedAgent, reason: string): WatchedAgent => ({
  ...agent,
  waitState: 'pending',
  reason,
});

/** Tells what one reading of the fleet shows of the named agents. It lasts one wait. */
export function fleetReader(names: string[], goal: Goal): (fleet: Lookup[]) => WatchedAgent[] {
  const chatDue = new Map<string, Deadline>();
  return (fleet) => {
    const named = new Map(fleet.map((lookup) => [lookup.workspace?.name.toLowerCase(), lookup]));
    return names.map((name) => {
      const { workspace, conversation } = named.get(name.toLowerCase()) ?? {};
      const record = workspace && conversation && { workspace, conversation };
      // A creation that waits gives the workspace its chat only once it is ready.
      if (workspace && !conversation && isComing(workspace)) chatDue.set(name, Deadline.in(CHAT_DUE_MS));
      if (workspace && !conversation && chatDue.get(name)?.hasPassed === false)
        return { name, waitState: 'pending', status: 'starting', reason: 'Its workspace has no chat yet.' };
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
  };
}

/** Checks endings against the agents' logs, and takes the answers from there. It lasts one wait. */
export class EndingCheck {
  private readonly outdated = new Set<string>();

  constructor(
    private readonly turns: Pick<TurnReader, 'read'>,
    private readonly signal: AbortSignal,
  ) {}

  /** An outdated report stays so, and its log need not be read again. */
  recall(agent: WatchedAgent): WatchedAgent {
    const { record } = agent;
    const isOutdated = record && restsOnReport(record) && this.outdated.has(reportKey(record));
    return isOutdated ? stillPending(agent, OUTDATED) : agent;
  }

  async check(agent: WatchedAgent): Promise<WatchedAgent> {
    const { record } = agent;
    if (!record || !isOver(agent)) return agent;
    const isStopped = hasFinishedBeforeStop(record);
    let turn: LastTurn;
    try {
      turn = await this.turns.read(record.conversation);
    } catch (error) {
      if (!isAppError(error) || this.signal.aborted) throw error;
      // Coder 2.27 keeps no log of a stopped task, so its report is all there is.
      const needsLog = restsOnReport(record) || (isStopped && record.conversation.runsOnServer);
      return needsLog
        ? stillPending(agent, `Its report is not checked against its log. ${error.message}`)
        : agent;
    }
    // Up to 2.34 a chat shows as waiting between an interrupt and its next message.
    if (turn.hasQueue && record.conversation.activity.state === 'idle')
      return stillPending(agent, 'It has a queued message to take up.');
    if (restsOnReport(record) && !isReportCurrent(record, turn)) {
      if (record.conversation.activity.report?.time) this.outdated.add(reportKey(record));
      return stillPending(agent, OUTDATED);
    }
    const isCutOff = agent.waitState === 'reached' && !turn.isWhole;
    return { ...agent, answer: turn.answer, awaits: turn.awaits, isCutOff };
  }
}

/** Coder tells this of one chat at a time, so only the newest are asked: they are the likeliest to be queued. */
export async function withCapacity(agents: WatchedAgent[], signal: AbortSignal): Promise<WatchedAgent[]> {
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
