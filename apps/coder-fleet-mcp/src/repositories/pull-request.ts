import type { Chat } from '@quarterdeck/coder-client';
import type { PullRequest } from '../agent.js';

const NUMBER_IN_URL =
  /^https?:\/\/\S+\/(?:pulls?|merge_requests|pull-requests|pullrequest)\/(\d+)(?:[/?#]|$)/;

/** A task has only the link in its latest report, which may lead anywhere. */
export function linkedPullRequest(url: string | undefined): PullRequest | undefined {
  const number = NUMBER_IN_URL.exec(url ?? '')?.[1];
  return url && number ? { url, number: Number(number), state: null, review: null } : undefined;
}

/** Until there is a pull request, `url` is the branch's page. */
export function chatPullRequest({ diff_status: diff }: Chat): PullRequest | undefined {
  const number = diff?.pr_number || linkedPullRequest(diff?.url)?.number;
  if (!diff || !(number || diff.pull_request_state)) return undefined;
  const state = diff.pull_request_state ?? null;
  return {
    url: diff.url ?? null,
    number: number ?? null,
    state: diff.pull_request_draft && state === 'open' ? 'draft' : state,
    review: diff.changes_requested ? 'changes_requested' : diff.approved ? 'approved' : null,
  };
}
