import { countOf } from '@quarterdeck/base';
import {
  itemsThatFit,
  jsonBytes,
  ok,
  type Outcome,
  PAGE_BYTES,
  pageOfDiff,
  shownFile,
  type ToolContext,
  warning,
} from '@quarterdeck/mcp-core';
import type { AgentRecord } from '../repositories/conversation.js';
import { linkedPullRequest } from '../repositories/pull-request.js';
import type { Services } from '../services.js';
import { combineDiffs } from '../services/diff-files.js';
import type { ChangesReply, ChangesRequest } from '../tools/get-agent-changes.js';

const UNKNOWN = { has_uncommitted: null, file_count: null, files: null, diff: null };
const NO_DIFF = 'Coder keeps no branch, review state or diff for a task.';
const NO_PUSHED_DIFF =
  'Coder has no diff of pushed work. It has none after a push over SSH or without a linked git account, so there may be some.';
const FILES_BYTES = PAGE_BYTES * (3 / 8);

export async function showChanges(
  { agent_name: wanted, path, offset }: ChangesRequest,
  { services, ...call }: ToolContext<Services>,
): Promise<Outcome<ChangesReply>> {
  const { directory, inspector, changes, redactor } = services;
  const record = await directory.require(wanted, call.signal);
  const { name: agent_name } = record.workspace;
  const { pullRequest, diffStatus } = record.conversation;
  const [pushed, { trees, unknown }] = await Promise.all([
    record.conversation.readDiff?.(call.signal),
    changes.scan(record, call),
  ]);
  if (!pushed) return reportOfTask(record, inspector, call.signal);

  const { head_branch, base_branch, changed_files, additions, deletions } = diffStatus ?? {};
  const branch = pushed.branch ?? head_branch ?? trees?.[0]?.branch ?? null;
  const pull_request = pullRequest ?? linkedPullRequest(pushed.pull_request_url) ?? null;
  const has_uncommitted = trees?.some(({ unified_diff }) => unified_diff) ?? null;
  // Coder sends zeros for a branch that it has not measured.
  const sizes = changed_files ? { changed_files, additions, deletions } : {};
  const facts = { agent_name, branch, base_branch, pull_request, ...sizes, has_uncommitted };
  const state = pull_request
    ? `has a pull request (${[pull_request.state ?? 'state unknown', pull_request.review].filter(Boolean).join(', ')})`
    : `has ${branch ? `the branch ${branch} and ` : ''}no pull request that Coder knows of`;
  const { diff: whole, files: all, notes } = combineDiffs({ diff: pushed.diff, branch }, trees ?? [], path);
  // An offset can point anywhere, and half a secret would not be recognised.
  const diff = redactor.mask(whole);
  const gaps = [!pushed.diff && NO_PUSHED_DIFF, unknown, ...notes].filter(Boolean);
  const say = (...sentences: (string | false | null | undefined)[]): string =>
    [`"${agent_name}" ${state}.`, ...sentences, ...gaps, 'Coder does not see commits that are not pushed.']
      .filter(Boolean)
      .join(' ');
  const isClean = has_uncommitted === false && 'Nothing is uncommitted.';
  if (!pushed.diff && !diff && (notes.length > 0 || !has_uncommitted))
    return warning(say(isClean), { ...UNKNOWN, ...facts });

  const files = itemsThatFit(all.map(shownFile), FILES_BYTES);
  const page = pageOfDiff(diff.slice(offset), true, PAGE_BYTES - jsonBytes(files), redactor);
  const end = offset + page.length;
  const next_offset = end < diff.length ? end : undefined;
  const uncommitted = all.filter((file) => file.uncommitted).length;
  const message = say(
    `It changed ${countOf(all.length, 'file')}${path ? ' at this path' : ''}.`,
    uncommitted > 0 && `${countOf(uncommitted, 'has', 'have')} uncommitted changes.`,
    isClean,
    files.length < all.length && `Listing the first ${files.length}; pass path to narrow it.`,
    next_offset !== undefined &&
      `Showing characters ${offset} to ${end} of ${diff.length}; pass offset ${end} for more.`,
    offset > 0 && offset >= diff.length && `Offset ${offset} is past the end, at ${diff.length}.`,
    page.isSpelledOut && 'The diff has control characters, which are spelled out, as in \\u001b.',
  );
  const data = { ...facts, file_count: all.length, files, diff: page.text, next_offset };
  return (gaps.length > 0 ? warning : ok)(message, data);
}

/** All that Coder knows of a task's changes is a link in one of its reports. */
async function reportOfTask(
  record: AgentRecord,
  inspector: Services['inspector'],
  signal: AbortSignal,
): Promise<Outcome<ChangesReply>> {
  const { name: agent_name } = record.workspace;
  const { pullRequest } = record.conversation;
  const reports = pullRequest ? [] : (await inspector.history(record, Infinity, signal)).rows;
  const pull_request = pullRequest ?? reports.map(({ uri }) => linkedPullRequest(uri)).find(Boolean) ?? null;
  const state = pull_request ? 'reported a pull request' : 'has reported no pull request';
  const message = `"${agent_name}" ${state}. ${NO_DIFF} Ask the agent with send_agent_input.`;
  return warning(message, { agent_name, branch: null, pull_request, ...UNKNOWN });
}
