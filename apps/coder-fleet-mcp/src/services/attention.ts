import type { AgentRecord } from '../repositories/conversation.js';
import { hasFailed, hasFinishedBeforeStop, statusOf, wasAutostoppedInMidWork } from './status.js';

/** The most pressing first. */
export const ATTENTIONS = [
  'failed',
  'disconnected',
  'waits for a person',
  'stuck',
  'changes requested',
  'unreviewed',
] as const;

const isSettled = ({ conversation: { pullRequest } }: AgentRecord): boolean =>
  pullRequest?.state === 'merged' || pullRequest?.state === 'closed';

/** What keeps the agent from getting on without a person, if anything does. */
export function troubleOf(record: AgentRecord): (typeof ATTENTIONS)[number] | undefined {
  const { workspace, conversation, stuckSince } = record;
  const { needsPerson, awaitsReply } = conversation.activity;
  const { status } = statusOf(record);
  if (hasFailed(record)) return 'failed';
  if (status === 'disconnected') return status;
  const report = workspace.latest_app_status;
  const hasAsked =
    report?.needs_user_attention && (report.created_at ?? '') >= (workspace.latest_build.created_at ?? '');
  if (needsPerson || awaitsReply || hasAsked) return 'waits for a person';
  if (stuckSince || wasAutostoppedInMidWork(record)) return 'stuck';
  const isRejected = conversation.pullRequest?.review === 'changes_requested';
  return status !== 'busy' && isRejected && !isSettled(record) ? 'changes requested' : undefined;
}

/** What a finished agent has left that nobody is known to have reviewed. */
export function unreviewedWorkOf(record: AgentRecord): string | undefined {
  const { pullRequest, diffStatus, isUnread } = record.conversation;
  const hasFinished = statusOf(record).status === 'idle' || hasFinishedBeforeStop(record);
  if (!hasFinished || isSettled(record) || pullRequest?.review) return undefined;
  if (pullRequest) {
    return pullRequest.state
      ? 'Its pull request has no review.'
      : 'It reported a pull request, whose reviews Coder does not know.';
  }
  if (diffStatus?.changed_files) return 'It has pushed changes with no pull request.';
  return isUnread ? 'Nobody is known to have read its result in Coder.' : undefined;
}
