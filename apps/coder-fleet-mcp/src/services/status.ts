import { clip } from '@quarterdeck/base';
import type { Build, Workspace, WorkspaceDaemon } from '@quarterdeck/coder-client';
import type { Status } from '../agent.js';
import type { Activity, AgentRecord } from '../repositories/conversation.js';

interface Verdict {
  state: Status;
  reason?: string;
}

/** Older servers give no code. */
export const isOverQuota = (job: Build['job']): boolean =>
  job?.error_code === 'INSUFFICIENT_QUOTA' || /insufficient quota/i.test(job?.error ?? '');

function buildVerdict({
  latest_build: { status, transition, job },
  dormant_at,
}: Workspace): Verdict | undefined {
  switch (status) {
    case 'running':
      return undefined;
    case 'pending': {
      const place = job?.queue_position ? `, at place ${job.queue_position} in the queue` : '';
      return {
        state: status,
        reason: `The ${transition ?? 'latest'} build waits for a provisioner${place}.`,
      };
    }
    case 'failed': {
      const cause = isOverQuota(job) ? 'your quota is used up.' : job?.error;
      return {
        state: status,
        reason: `The ${transition ?? 'latest'} build failed: ${cause ?? 'Coder gives no cause.'}`,
      };
    }
    case 'canceling':
    case 'canceled':
      return {
        state: status,
        reason: `The ${transition ?? 'latest'} build is ${status === 'canceling' ? 'being ' : ''}canceled.`,
      };
    case 'stopped':
      return { state: status, reason: `The workspace is stopped${dormant_at ? ' and dormant' : ''}.` };
    case 'starting':
    case 'stopping':
    case 'deleting':
    case 'deleted':
      return { state: status, reason: `The workspace is ${status}.` };
    default:
      return { state: 'pending', reason: `The build has the unknown status "${status ?? ''}".` };
  }
}

function daemonVerdict({
  name = 'main',
  status,
  lifecycle_state: lifecycle,
}: WorkspaceDaemon): Verdict | undefined {
  const because = (state: Status, what: string): Verdict => ({
    state,
    reason: `The workspace's "${name}" ${what}.`,
  });
  if (status === 'disconnected') return because('disconnected', 'has lost its connection to Coder');
  if (status === 'timeout') return because('disconnected', 'did not connect to Coder in time');
  if (status === 'connecting') return because('starting', 'is connecting to Coder');
  switch (lifecycle) {
    case 'created':
    case 'starting':
      return because('starting', 'runs its startup scripts');
    case 'start_timeout':
      return because('starting', 'is taking longer than allowed over its startup scripts');
    case 'start_error':
      return because('failed', 'has a startup script that failed');
    case 'shutting_down':
      return because('stopping', 'is shutting down');
    case 'shutdown_timeout':
    case 'shutdown_error':
    case 'off':
      return because('disconnected', 'has shut down');
    default:
      return undefined;
  }
}

export function workspaceVerdict(workspace: Workspace): Verdict | undefined {
  // A dev container inside the workspace comes and goes without harm to the agent.
  const verdicts = workspace.latest_build.daemons
    .filter(({ parent_id }) => !parent_id)
    .flatMap((daemon) => daemonVerdict(daemon) ?? []);
  return buildVerdict(workspace) ?? verdicts.find(({ state }) => state !== 'starting') ?? verdicts[0];
}

/** A chat lives on the server, so it can work or fail while its workspace is down. */
function chatNote({ state, reason }: Activity): string | undefined {
  if (state === 'busy') return reason ?? 'Its chat is working.';
  return state === 'failed' ? reason : undefined;
}

/** The build decides first, then the workspace's daemons, then the chat or task. The client has masked their texts. */
export function statusOf({ workspace, conversation }: AgentRecord): {
  status: Status;
  status_reason: string | null;
} {
  const { activity, runsOnServer } = conversation;
  const verdict = workspaceVerdict(workspace);
  const reasons = verdict ? [verdict.reason, runsOnServer && chatNote(activity)] : [activity.reason];
  const reason = reasons.flatMap((text) => (text ? clip(text, 500) : [])).join(' ');
  return { status: (verdict ?? activity).state, status_reason: reason || null };
}

/** Why a person should look at the agent, if one should. */
export function attentionOf(record: AgentRecord): string | undefined {
  const { workspace, conversation } = record;
  const { status } = statusOf(record);
  if (status === 'failed' || status === 'disconnected') return status;
  const report = workspace.latest_app_status;
  const hasAsked =
    report?.needs_user_attention && (report.created_at ?? '') >= (workspace.latest_build.created_at ?? '');
  if (conversation.activity.needsPerson || hasAsked) return 'waits for a person';
  const { review, state } = conversation.pullRequest ?? {};
  const isOpen = state !== 'merged' && state !== 'closed';
  return status !== 'busy' && isOpen && review === 'changes_requested' ? 'changes requested' : undefined;
}
