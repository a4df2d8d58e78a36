import { pullRequestUrl, REPOSITORY, type Changes, type Chat } from '../model/chat.js';

function diffStatusJson(chat: Chat, changes: Changes) {
  const count = (pattern: RegExp) => changes.diff?.match(pattern)?.length ?? 0;
  return {
    chat_id: chat.id,
    url: pullRequestUrl(changes) ?? `${REPOSITORY}/tree/${changes.branch}`,
    pr_number: changes.pullRequest,
    pull_request_state: pullRequestState(changes),
    pull_request_title: changes.pullRequest ? chat.title : '',
    pull_request_draft: false,
    changes_requested: changes.changesRequested ?? false,
    approved: changes.approved,
    additions: count(/^\+(?!\+\+)/gm),
    deletions: count(/^-(?!--)/gm),
    changed_files: count(/^diff /gm),
    head_branch: changes.branch,
    base_branch: 'main',
  };
}

export const pullRequestState = (changes?: Changes): string | undefined =>
  changes?.pullRequest ? (changes.state ?? 'open') : undefined;

export function chatJson(chat: Chat, modelId: string): object {
  const { id, title, status, labels, archived, workspace, error, changes } = chat;
  return {
    id,
    title,
    status,
    labels,
    archived,
    organization_id: chat.organization.id,
    owner_id: chat.owner.id,
    workspace_id: workspace?.id,
    last_model_config_id: modelId,
    last_turn_summary: chat.summary ?? null,
    summary: null,
    last_error: error && { message: error, kind: 'generic', retryable: false },
    diff_status: changes && diffStatusJson(chat, changes),
    created_at: chat.createdAt,
    updated_at: chat.updatedAt,
    pin_order: chat.pinOrder,
    shared: false,
    mcp_server_ids: [],
    has_unread: chat.turns > 0,
    client_type: 'api',
    children: [],
  };
}

export function diffJson({ id, changes }: Chat): object {
  return {
    chat_id: id,
    ...(changes && {
      provider: 'github',
      remote_origin: REPOSITORY,
      branch: changes.branch,
      pull_request_url: pullRequestUrl(changes),
      diff: changes.diff,
    }),
  };
}
