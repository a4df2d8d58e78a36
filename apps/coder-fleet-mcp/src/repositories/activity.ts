import { countOf, maskCredentials } from '@quarterdeck/base';
import type { Chat, SingleChat, Task, Workspace } from '@quarterdeck/coder-client';
import type { Activity } from './conversation.js';

// A word that we do not know counts as busy, so that unfinished work is never taken for finished.

/** What to do about a failure that another message would meet again. */
const REPAIRS = new Map<string | undefined, string>([
  ['usage_limit', 'the usage limit is reached'],
  ['missing_key', "the provider's key is missing"],
  ['auth', "the provider refuses Coder's key"],
  ['config', "the model's configuration is wrong"],
  ['provider_disabled', 'the provider is switched off'],
  ['content_filter', "the provider's filter refuses the text"],
  ['hook_denied', 'a hook refuses it'],
]);

function failureOf({ last_error: error }: SingleChat): string {
  const cause = [error?.cause ?? 'Coder gives no cause.', error?.detail].filter(Boolean).join(' ');
  const repair = REPAIRS.get(error?.kind);
  let advice = 'Coder does not say whether sending again can help.';
  if (error?.retryable) advice = 'Sending again can help.';
  else if (repair) advice = `Sending again will not help while ${repair}.`;
  else if (error?.retryable === false) advice = 'Sending again is not likely to help.';
  // The advice goes first, since a long cause is cut.
  return `The chat failed. ${advice} ${cause}`;
}

function ownActivity(chat: SingleChat): Activity {
  const { status, last_error: error, updated_at: time } = chat;
  const report = { time };
  if (chat.queued_for_capacity) {
    return { state: 'busy', reason: 'The chat waits its turn: the licence allows no more agents at once.' };
  }
  switch (status) {
    case 'waiting':
    case 'completed': {
      const ending = { hasFailed: false, time, mayBeCut: !chat.last_turn_summary };
      const idle: Activity = { state: 'idle', report, ending };
      if (chat.plan_mode !== 'plan') return idle;
      const reason = 'It is in plan mode. wait_for_agents shows its plan or question.';
      return { ...idle, reason, awaitsReply: true };
    }
    case 'running':
    case 'pending':
      return { state: 'busy' };
    case 'interrupting':
      return { state: 'busy', reason: 'The chat is being interrupted.' };
    case 'requires_action':
      return {
        state: 'busy',
        reason: 'The chat waits for a tool that its client must run. Open it in Coder.',
        needsPerson: true,
      };
    case 'paused':
      return { state: 'stopped', reason: 'The chat is paused.' };
    case 'error':
      return {
        state: 'failed',
        reason: failureOf(chat),
        report,
        ending: { hasFailed: true, time },
        error: { kind: error?.kind, retryable: error?.retryable },
      };
    default:
      return { state: 'busy', reason: `The chat has the unknown status "${status ?? ''}".` };
  }
}

/** Whether a turn is open. Sub-agents do not count. */
export const isActive = (chat: SingleChat): boolean => !chat.archived && ownActivity(chat).state === 'busy';

/** Whether it goes on by itself. */
export const isWorking = (chat: SingleChat): boolean => isActive(chat) && !ownActivity(chat).needsPerson;

/** A sub-agent works on after its parent's turn has ended, and counts as the parent's work. */
export function chatActivity(chat: Chat): Activity {
  const own = ownActivity(chat);
  const since = [chat, ...chat.children]
    .flatMap(({ updated_at }) => updated_at ?? [])
    .sort()
    .at(-1);
  const working = chat.children.filter(isActive).length;
  if (working === 0) return { ...own, since };
  const subAgents = `${countOf(working, 'sub-agent is', 'sub-agents are')} working.`;
  const reason = [subAgents, !own.awaitsReply && own.reason].filter(Boolean).join(' ');
  return { state: 'busy', reason, since, needsPerson: own.needsPerson };
}

/** The agent's newest report on itself, which may stem from an earlier build. */
export function latestReport(task: Task, { latest_app_status: status }: Workspace): Task['current_state'] {
  const mirrored = status && { ...status, timestamp: status.created_at };
  const own = task.current_state;
  return !own || (mirrored?.timestamp ?? '') > (own.timestamp ?? '') ? mirrored : own;
}

const TASK_ENDINGS = new Map<string | undefined, { hasFailed: boolean }>([
  ['idle', { hasFailed: false }],
  ['complete', { hasFailed: false }],
  ['failed', { hasFailed: true }],
  ['failure', { hasFailed: true }],
]);

export function taskActivity(task: Task, workspace: Workspace): Activity {
  const { state, timestamp: time } = latestReport(task, workspace) ?? {};
  const ending = TASK_ENDINGS.get(state);
  const built = workspace.latest_build.created_at;
  return {
    ...taskState(task, workspace),
    since: (time ?? '') > (built ?? '') ? time : built,
    isMidWork: state === 'working',
    ending: ending && { ...ending, time },
  };
}

function taskState(task: Task, workspace: Workspace): Activity {
  const build = workspace.latest_build;
  const appId = task.workspace_app_id ?? workspace.latest_app_status?.app_id;
  const health = build.daemons.flatMap(({ apps }) => apps).find(({ id }) => appId && id === appId)?.health;
  if (health === 'unhealthy')
    return { state: 'disconnected', reason: "The task's app fails its health check." };
  if (task.status === 'error') return { state: 'failed', reason: 'Coder reports that the task is in error.' };
  if (task.status === 'paused') return { state: 'stopped', reason: 'The task is paused.' };
  if (health === 'initializing' || task.status === 'pending' || task.status === 'initializing') {
    return { state: 'starting', reason: "The task's app is starting." };
  }

  const report = latestReport(task, workspace);
  if (!report || (report.timestamp && report.timestamp < (build.created_at ?? ''))) {
    return build.build_number === 1
      ? { state: 'busy', reason: 'The agent has its task but has not reported yet.' }
      : {
          state: 'idle',
          reason: 'The agent has not reported since its workspace started.',
          isUnreported: true,
        };
  }
  switch (report.state) {
    case 'idle':
    case 'complete':
      return { state: 'idle', report: { time: report.timestamp } };
    case 'working':
      return { state: 'busy' };
    case 'failed':
    case 'failure':
      return {
        state: 'failed',
        reason: `The agent reported a failure: ${maskCredentials(report.message ?? 'it gave no cause.')}`,
        report: { time: report.timestamp },
      };
    default:
      return { state: 'busy', reason: `The agent reported the unknown state "${report.state ?? ''}".` };
  }
}
