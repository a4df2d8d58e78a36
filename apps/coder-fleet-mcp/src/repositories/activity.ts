import { maskCredentials } from '@quarterdeck/base';
import type { Chat, Task, Workspace } from '@quarterdeck/coder-client';
import type { Activity } from './conversation.js';

// A word that we do not know counts as busy, so that unfinished work is never taken for finished.

export function chatActivity({ status, last_error, queued_for_capacity, updated_at }: Chat): Activity {
  const report = { time: updated_at };
  if (queued_for_capacity) {
    return { state: 'busy', reason: 'The chat waits its turn: the licence allows no more agents at once.' };
  }
  switch (status) {
    case 'waiting':
    case 'completed':
      return { state: 'idle', report };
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
      return { state: 'failed', reason: `The chat failed: ${last_error ?? 'Coder gives no cause.'}`, report };
    default:
      return { state: 'busy', reason: `The chat has the unknown status "${status ?? ''}".` };
  }
}

/** The agent's newest report on itself, which may stem from an earlier build. */
export function latestReport(task: Task, { latest_app_status: status }: Workspace): Task['current_state'] {
  const mirrored = status && { ...status, timestamp: status.created_at };
  const own = task.current_state;
  return !own || (mirrored?.timestamp ?? '') > (own.timestamp ?? '') ? mirrored : own;
}

export function taskActivity(task: Task, workspace: Workspace): Activity {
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
