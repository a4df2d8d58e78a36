import type { AgentRecord, LogEntry } from '../repositories/conversation.js';
import { statusOf, workspaceVerdict } from './status.js';

/** `working`: the agent has taken up its task. `finished`: it has done what it was last told. */
export type Goal = 'working' | 'finished';

/** `stuck`: it cannot reach the goal until someone acts. */
export type WaitState = 'reached' | 'failed' | 'gone' | 'stuck' | 'pending';

/** What one reading suggests. Where it rests on a report, `isReportCurrent` decides. */
export function waitStateOf(record: AgentRecord | undefined, goal: Goal): WaitState {
  if (!record) return 'gone';
  const { activity, runsOnServer } = record.conversation;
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
export function restsOnReport({ workspace, conversation }: AgentRecord): boolean {
  return conversation.activity.report !== undefined && !workspaceVerdict(workspace);
}

/** The newest output since the latest input. The log is newest first. */
export function answerIn(log: LogEntry[]): string | undefined {
  const wordsOf = ({ said, content }: LogEntry): string => said ?? content;
  const newest = log.find(
    (entry) => entry.type === 'input' || (entry.type === 'output' && wordsOf(entry) !== ''),
  );
  return newest?.type === 'output' ? wordsOf(newest) : undefined;
}

/** Judged by Coder's log, read after the report, so it holds whoever sent the input. */
export function isReportCurrent({ conversation }: AgentRecord, log: LogEntry[]): boolean {
  const input = log.find(({ type }) => type === 'input');
  if (!input) return true;
  const reported = conversation.activity.report?.time;
  if (reported && input.time && reported !== input.time) return reported > input.time;
  // The times do not tell. Coder sets a chat's status along with the input; a task must have answered.
  return conversation.runsOnServer || answerIn(log) !== undefined;
}
