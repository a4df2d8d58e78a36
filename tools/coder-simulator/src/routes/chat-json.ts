import { pullRequestState, pullRequestUrl, REPOSITORY, type Changes } from '../model/changes.js';
import type { Chat } from '../model/chat.js';
import type { Deployment } from '../model/deployment.js';
import { modelId } from '../model/models.js';

/** Coder takes every detail from the pull request. A bare branch has only a link, whatever it holds. */
function diffStatusJson(chat: Chat, changes: Changes) {
  const bare = {
    chat_id: chat.id,
    url: `${REPOSITORY}/tree/${changes.branch}`,
    pull_request_title: '',
    pull_request_draft: false,
    changes_requested: false,
    additions: 0,
    deletions: 0,
    changed_files: 0,
  };
  if (!changes.pullRequest || changes.unlinked) return bare;
  const count = (pattern: RegExp) => changes.diff?.match(pattern)?.length ?? 0;
  return {
    ...bare,
    url: pullRequestUrl(changes),
    pr_number: changes.pullRequest,
    pull_request_state: pullRequestState(changes),
    pull_request_title: chat.title,
    changes_requested: changes.changesRequested ?? false,
    approved: changes.approved,
    additions: count(/^\+(?!\+\+)/gm),
    deletions: count(/^-(?!--)/gm),
    changed_files: count(/^diff /gm),
    head_branch: changes.branch,
    base_branch: 'main',
  };
}

/** A chat as an event or a write's answer has it: without its children. */
export function chatJson(deployment: Deployment, chat: Chat): object {
  const { id, title, status, labels, archived, shared, workspace, parent, error, changes } = chat;
  return {
    id,
    title,
    status,
    labels,
    archived,
    shared,
    organization_id: chat.organization.id,
    owner_id: chat.owner.id,
    workspace_id: workspace?.id,
    agent_id: chat.machineId,
    parent_chat_id: parent?.id,
    root_chat_id: parent?.id ?? id,
    last_model_config_id: modelId(chat.model ?? { model: 'removed' }),
    last_reasoning_effort: chat.effort,
    plan_mode: chat.planMode ? 'plan' : undefined,
    last_turn_summary: chat.turnLabel ?? null,
    summary: deployment.has('chatSummary') ? (chat.summary ?? null) : undefined,
    last_error: error && { message: error, kind: 'generic', retryable: false, ...chat.errorDetails },
    diff_status: changes && diffStatusJson(chat, changes),
    created_at: chat.createdAt,
    updated_at: chat.updatedAt,
    pin_order: chat.pinOrder,
    mcp_server_ids: [],
    has_unread: chat.unread,
    client_type: 'api',
    children: [],
  };
}

const presentMachineId = (deployment: Deployment, chat: Chat): string | undefined =>
  deployment.has('machineLookup') ? chat.workspace?.chatMachine?.id : undefined;

/** A list fills in a missing `agent_id`, but leaves one from an earlier build. */
export function listedChatJson(deployment: Deployment, chat: Chat): object {
  return {
    ...chatJson(deployment, chat),
    agent_id: chat.machineId ?? presentMachineId(deployment, chat),
    children: chat.children.map((child) => listedChatJson(deployment, child)),
  };
}

export function fetchedChatJson(deployment: Deployment, chat: Chat): object {
  const files = chat.files.map(({ id, name }) => ({ id, name, mime_type: 'text/markdown' }));
  const isQueued = deployment.has('capacityQueue') && deployment.awaitingCapacity.has(chat);
  return {
    ...listedChatJson(deployment, chat),
    agent_id: presentMachineId(deployment, chat) ?? chat.machineId,
    files: files.length > 0 ? files : undefined,
    queued_for_capacity: isQueued || undefined,
  };
}

export function costJson(deployment: Deployment, { id, family }: Chat): object {
  const sum = (field: 'costMicros' | 'turns' | 'unpricedRequests') =>
    family.reduce((total, chat) => total + chat[field], 0);
  const [priced, unpriced] = [sum('turns'), sum('unpricedRequests')];
  return {
    chat_id: id,
    total_cost_micros: sum('costMicros'),
    ...(deployment.has('gatewayAccounting')
      ? { request_count: priced + unpriced, unpriced_request_count: unpriced }
      : { priced_message_count: priced, unpriced_messages_having_usage_count: unpriced }),
  };
}

export function diffJson({ id, changes }: Chat): object {
  if (!changes) return { chat_id: id };
  return {
    chat_id: id,
    provider: 'github',
    remote_origin: REPOSITORY,
    branch: changes.branch,
    ...(!changes.unlinked && { pull_request_url: pullRequestUrl(changes), diff: changes.diff }),
  };
}
