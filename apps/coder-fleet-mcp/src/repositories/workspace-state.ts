import type { Build, Workspace, WorkspaceDaemon } from '@quarterdeck/coder-client';
import type { Status } from '../agent.js';
import type { Conversation } from './conversation.js';

interface Verdict {
  state: Status;
  reason?: string;
  since?: string;
}

type User = Pick<Conversation, 'kind' | 'daemonId'>;

/** Both end the start-up as `ready` does, and the workspace can be used. */
const SCRIPT_PROBLEMS = new Map<string | undefined, string>([
  ['start_error', 'A startup script failed'],
  ['start_timeout', 'A startup script timed out'],
]);

/** Older servers give no code. */
export const isOverQuota = (job: Build['job']): boolean =>
  job?.error_code === 'INSUFFICIENT_QUOTA' || /insufficient quota/i.test(job?.error ?? '');

export function buildVerdict({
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
  disconnected_at,
}: WorkspaceDaemon): Verdict | undefined {
  const because = (state: Status, what: string): Verdict => ({
    state,
    reason: `The workspace's "${name}" ${what}.`,
    since: status === 'disconnected' ? disconnected_at : undefined,
  });
  if (status === 'disconnected') return because('disconnected', 'has lost its connection to Coder');
  if (status === 'timeout') return because('disconnected', 'did not connect to Coder in time');
  if (status === 'connecting') return because('starting', 'is connecting to Coder');
  switch (lifecycle) {
    case 'created':
    case 'starting':
      return because('starting', 'runs its startup scripts');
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

/** A dev container or a side machine comes and goes without harm to the agent. */
function daemonsOf({ latest_build: { daemons } }: Workspace, { kind, daemonId }: User): WorkspaceDaemon[] {
  // The id is of the build that the agent last used, which need not be the latest.
  const named = daemons.find(({ id }) => daemonId && id === daemonId);
  if (named) return [named];
  const roots = daemons.filter(({ parent_id }) => !parent_id);
  if (kind === 'task') return roots;
  const preferred = roots.find(({ name }) => name?.toLowerCase().endsWith('-coderd-chat'));
  return preferred ? [preferred] : roots.slice(0, 1);
}

/** Why the chat or task cannot use its workspace. Undefined when it can. */
export function workspaceVerdict(workspace: Workspace, user: User): Verdict | undefined {
  const { job, created_at } = workspace.latest_build;
  const verdicts = daemonsOf(workspace, user).flatMap((daemon) => daemonVerdict(daemon) ?? []);
  const verdict =
    buildVerdict(workspace) ?? verdicts.find(({ state }) => state !== 'starting') ?? verdicts[0];
  if (!verdict) return undefined;
  const changed = verdict.state === 'starting' ? created_at : (job?.completed_at ?? created_at);
  return { ...verdict, since: verdict.since ?? changed };
}

/** Whether it is on its way to being usable by a new chat. */
export function isComing(workspace: Workspace): boolean {
  const state = workspaceVerdict(workspace, { kind: 'chat' })?.state;
  return workspace.latest_build.transition === 'start' && (state === 'pending' || state === 'starting');
}

export function scriptWarning(workspace: Workspace, user: User): string | undefined {
  const [problem] = daemonsOf(workspace, user).flatMap(
    ({ lifecycle_state }) => SCRIPT_PROBLEMS.get(lifecycle_state) ?? [],
  );
  return problem && `${problem}, so its set-up may be incomplete: see get_agent_logs with source "startup".`;
}
