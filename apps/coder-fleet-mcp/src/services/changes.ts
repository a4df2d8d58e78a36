import { isAppError, withinTime } from '@quarterdeck/base';
import type { WorkingTree } from '@quarterdeck/coder-client';
import pLimit from 'p-limit';
import type { AgentCall } from '../bulk.js';
import type { AgentRecord, Conversation } from '../repositories/conversation.js';
import { mayHaveLocalCommits } from './local-commits.js';
import { isWorkspaceDown, statusOf } from './status.js';

/**
 * A server that has no repository to report stays silent, so a scan needs a limit.
 * @limit The scan for an agent's uncommitted work. After it, that work counts as unknown.
 */
const SCAN_MS = 4000;
const SCANS_AT_ONCE = 25;

/** The repositories in the workspace, or a sentence on why they are not known. */
type Scan = { trees: WorkingTree[]; unknown?: undefined } | { trees?: undefined; unknown: string };

/** What would be lost with the workspace. Null where Coder does not know, and then `doubt` says why. */
export interface Unsaved {
  unpushed_changes: boolean | null;
  changes_without_pull_request: boolean | null;
  doubt?: string;
}

/** Reads what Coder knows of an agent's work: the pushed branch, and the working trees of a running workspace. */
export class Changes {
  private readonly limit = pLimit(SCANS_AT_ONCE);

  async scan(
    record: AgentRecord,
    call: Pick<AgentCall, 'signal' | 'deadline' | 'outsideLimit'>,
  ): Promise<Scan> {
    const { conversation } = record;
    const unknown = (why: string): Scan => ({ unknown: `Uncommitted work is not known: ${why}` });
    if (!conversation.scanWorkingTrees) return { unknown: "Coder does not know a task's changes." };
    if (isWorkspaceDown(record)) return unknown(`the agent is ${statusOf(record).status}.`);
    const scanning = this.limit(() =>
      withinTime({ ms: Math.min(SCAN_MS, call.deadline.leftMs), signal: call.signal }, async (signal) =>
        conversation.scanWorkingTrees?.(signal),
      ),
    );
    const answer = await (call.outsideLimit?.(scanning) ?? scanning);
    if (!answer) return unknown('the workspace did not report on its repositories.');
    if (answer.type !== 'changes') return unknown(answer.message ?? 'the workspace reported an error.');
    const trees = answer.repositories.filter(({ removed }) => !removed);
    // Coder forgets the repositories when the workspace restarts, so an empty list proves nothing.
    return trees.length > 0
      ? { trees }
      : unknown('the chat has touched no repository since its workspace started.');
  }

  async unsaved(record: AgentRecord, call: AgentCall): Promise<Unsaved> {
    const { conversation } = record;
    const { trees, unknown } = await this.scan(record, call);
    if (trees?.some(({ unified_diff }) => unified_diff))
      return { unpushed_changes: true, changes_without_pull_request: true };
    let hasPushed = Boolean(conversation.diffStatus?.changed_files);
    let doubt = unknown;
    try {
      const pushed = await pushedBranch(conversation, call.signal);
      hasPushed = pushed !== undefined;
      if (trees) doubt = await doubtAboutCommits(conversation, trees, pushed?.name, call.signal);
    } catch (error) {
      if (!isAppError(error) || call.signal.aborted) throw error;
      doubt ??= `What it has pushed is not known. ${error.message}`;
    }
    const unpushed_changes = doubt ? null : false;
    const changes_without_pull_request = (hasPushed && !conversation.pullRequest) || unpushed_changes;
    return { unpushed_changes, changes_without_pull_request, doubt };
  }
}

/** Coder also learns a branch from a fetch, so only a pull request or a diff proves a push. */
async function pushedBranch(
  conversation: Conversation,
  signal: AbortSignal,
): Promise<{ name: string | undefined } | undefined> {
  const { diffStatus, pullRequest } = conversation;
  if (!diffStatus) return undefined;
  const isProven = Boolean(pullRequest ?? diffStatus.changed_files);
  if (isProven && diffStatus.head_branch) return { name: diffStatus.head_branch };
  const { branch, diff } = (await conversation.readDiff?.(signal)) ?? {};
  return isProven || diff ? { name: branch ?? diffStatus.head_branch } : undefined;
}

async function doubtAboutCommits(
  conversation: Conversation,
  trees: WorkingTree[],
  pushed: string | undefined,
  signal: AbortSignal,
): Promise<string | undefined> {
  // Coder follows one branch of one repository.
  const other = trees.find(({ branch }) => !branch || branch !== pushed) ?? trees[1];
  if (other) {
    const place = [other.branch, other.repo_root].filter(Boolean).join(' in ');
    return `Nothing is uncommitted, but Coder has seen no push of ${place} and does not see local commits.`;
  }
  const commands = await conversation.readCommands?.(signal);
  if (!commands) return 'Its log is too long to check for commits that were not pushed.';
  return mayHaveLocalCommits(commands) ? 'Its log shows a commit or a stash that was not pushed.' : undefined;
}
