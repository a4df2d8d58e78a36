import type { AgentRecord, LastTurn } from '../repositories/conversation.js';
import { hasFinishedBeforeStop, isWorkspaceDown, statusOf } from './status.js';

/** `working`: the agent has taken up its task. `finished`: it has done what it was last told. */
export type Goal = 'working' | 'finished';

/** `stuck`: it cannot reach the goal until someone acts. */
export type WaitState = 'reached' | 'failed' | 'gone' | 'stuck' | 'pending';

/** What one reading suggests. Where it rests on a report, the agent's log decides. */
export function waitStateOf(record: AgentRecord | undefined, goal: Goal): WaitState {
  if (!record) return 'gone';
  const { activity, runsOnServer } = record.conversation;
  if (goal === 'finished' && hasFinishedBeforeStop(record)) return 'reached';
  switch (statusOf(record).status) {
    case 'idle':
      return goal === 'finished' && activity.isUnreported ? 'pending' : 'reached';
    case 'busy':
      if (goal === 'working') return 'reached';
      return activity.needsPerson ? 'stuck' : 'pending';
    case 'failed':
      return 'failed';
    case 'deleted':
      return 'gone';
    case 'stopped':
    case 'canceled':
    case 'disconnected':
      // A chat works on without its workspace, and can start it.
      return runsOnServer && activity.state === 'busy' && !activity.needsPerson ? 'pending' : 'stuck';
    default:
      return 'pending';
  }
}

/** Whether the status is the conversation's word on a turn, which later input outdates. */
export function restsOnReport(record: AgentRecord): boolean {
  return record.conversation.activity.report !== undefined && !isWorkspaceDown(record);
}

/** Judged by Coder's log, read after the report, so it holds whoever sent the input. */
export function isReportCurrent({ conversation }: AgentRecord, { input, answer }: LastTurn): boolean {
  if (!input) return true;
  const reported = conversation.activity.report?.time;
  if (reported && input.time && reported !== input.time) return reported > input.time;
  // The times do not tell. Coder sets a chat's status along with the input; a task must have answered.
  return conversation.runsOnServer || answer !== undefined;
}
