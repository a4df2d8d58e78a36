import { clip } from '@quarterdeck/base';
import type { Status } from '../agent.js';
import type { Activity, AgentRecord } from '../repositories/conversation.js';
import { scriptWarning, workspaceVerdict } from '../repositories/workspace-state.js';

/** A chat lives on the server, so it can work, fail or ask while its workspace is down. */
function chatNote({ state, reason, awaitsReply }: Activity): string | undefined {
  if (state === 'busy') return reason ?? 'Its chat is working.';
  return state === 'failed' || awaitsReply ? reason : undefined;
}

/** Whether the workspace, and not the chat or task, decides the status. */
export const isWorkspaceDown = ({ workspace, conversation }: AgentRecord): boolean =>
  workspaceVerdict(workspace, conversation) !== undefined;

/** What is amiss with a workspace that can be used. */
export const warningOf = (record: AgentRecord): string | undefined =>
  isWorkspaceDown(record) ? undefined : scriptWarning(record.workspace, record.conversation);

/** The build decides first, then the workspace's daemon, then the chat or task. The client has masked their texts. */
export function statusOf(record: AgentRecord): { status: Status; status_reason: string | null } {
  const { workspace, conversation, stuckSince } = record;
  const { activity, runsOnServer } = conversation;
  const verdict = workspaceVerdict(workspace, conversation);
  const reasons = [
    stuckSince && `Coder shows no progress since ${stuckSince}.`,
    ...(verdict
      ? [verdict.reason, runsOnServer && chatNote(activity)]
      : [activity.reason, warningOf(record)]),
  ];
  const reason = reasons.flatMap((text) => (text ? clip(text, 500) : [])).join(' ');
  return { status: (verdict ?? activity).state, status_reason: reason || null };
}

/** When the status began. For a busy agent that is its latest step: Coder keeps no other time. */
export function statusSince({ workspace, conversation }: AgentRecord): string | undefined {
  return (workspaceVerdict(workspace, conversation) ?? conversation.activity).since;
}

/** Whether its turn ended well and its workspace was stopped afterwards, as autostop does. */
export function hasFinishedBeforeStop({ workspace, conversation }: AgentRecord): boolean {
  const { status, created_at: stopped } = workspace.latest_build;
  const { ending } = conversation.activity;
  return status === 'stopped' && ending?.hasFailed === false && (ending.time ?? '') <= (stopped ?? '');
}
