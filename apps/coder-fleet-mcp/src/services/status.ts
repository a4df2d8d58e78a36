import { clip } from '@quarterdeck/base';
import type { Status } from '../agent.js';
import type { Activity, AgentRecord } from '../repositories/conversation.js';
import { scriptWarning, workspaceVerdict } from '../repositories/workspace-state.js';

/** `stop_agent` interrupts a chat at most this long before it stops the workspace. */
const HALT_TO_STOP_MS = 15_000;

/** A chat lives on the server, so it can work, fail or ask while its workspace is down. */
function chatNote({ state, reason, awaitsReply }: Activity): string | undefined {
  if (state === 'busy') return reason ?? 'Its chat is working.';
  return state === 'failed' || awaitsReply ? reason : undefined;
}

/** Whether the workspace, and not the chat or task, decides the status. */
export const isWorkspaceDown = ({ workspace, conversation }: AgentRecord): boolean =>
  workspaceVerdict(workspace, conversation) !== undefined;

/** Whether Coder's scheduler, and no person, stopped a task that was working. */
export const wasAutostoppedInMidWork = ({
  workspace: { latest_build: build },
  conversation,
}: AgentRecord): boolean =>
  build.status === 'stopped' && /auto/.test(build.reason ?? '') && conversation.activity.isMidWork === true;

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
    wasAutostoppedInMidWork(record) && 'Coder stopped it in the middle of its work.',
    ...(verdict
      ? [verdict.reason, runsOnServer && chatNote(activity)]
      : [activity.reason, warningOf(record)]),
  ];
  const reason = reasons.flatMap((text) => (text ? clip(text, 500) : [])).join(' ');
  return { status: (verdict ?? activity).state, status_reason: reason || null };
}

/** Also when its workspace was stopped afterwards: autostop must not hide a failure. */
export function hasFailed(record: AgentRecord): boolean {
  const { status } = statusOf(record);
  return (
    status === 'failed' || (status === 'stopped' && record.conversation.activity.ending?.hasFailed === true)
  );
}

/** When the status began. For a busy agent that is its latest step: Coder keeps no other time. */
export function statusSince({ workspace, conversation }: AgentRecord): string | undefined {
  return (workspaceVerdict(workspace, conversation) ?? conversation.activity).since;
}

/** Whether its turn ended well and its workspace was stopped afterwards, as autostop does. */
export function hasFinishedBeforeStop({ workspace, conversation }: AgentRecord): boolean {
  const { status, reason, created_at: stopped = '' } = workspace.latest_build;
  const { ending } = conversation.activity;
  if (status !== 'stopped' || ending?.hasFailed !== false) return false;
  const gapMs = Date.parse(stopped) - Date.parse(ending.time ?? '');
  const wasHalted = ending.mayBeCut === true && reason === 'initiator' && gapMs < HALT_TO_STOP_MS;
  return gapMs >= 0 && !wasHalted;
}
