import { AppError } from '@quarterdeck/base';
import type { JobSession, MergeResult } from '@quarterdeck/coordinator-protocol';
import { describeFailure } from '../checks/run-command.js';
import { changesBetween } from '../git/diff.js';
import { nameFiles, shown } from '../git/file-names.js';
import { adoptCommit } from '../worktrees/branches.js';
import { missingBaseWarning, rewriteOf } from '../worktrees/history.js';
import { unresolvedFiles } from '../worktrees/merge-target.js';
import { describeWorktree, diffBaseOf } from '../worktrees/own-changes.js';
import { type Recipe, recipeOf } from '../worktrees/recipe.js';
import type { WorktreeRecord } from '../worktrees/records.js';
import { REPOSITORY_FILE } from '../worktrees/repository-file.js';
import type { SessionWorktree, Work } from '../worktrees/session-worktree.js';
import { checkCallerMayMerge, checkSandboxMayMerge } from './caller-rights.js';
import { MAX_NAMED } from './changes.js';
import { checkMerged, type MergeVerdict } from './check-merged.js';
import { checkDeliverable, commitOf, subjectOf, trailersOf } from './commit-work.js';
import type { JobContext } from './job-context.js';
import { checkWayIsClear, land, type Move } from './land.js';

/**
 * Somebody may commit to the target while a merge is checked.
 * @limit How often a merge is built and checked while its target keeps moving. Then it is blocked.
 */
const MAX_BUILDS = 3;
const CHECKED_IN_SANDBOX =
  "It was checked in the sandbox of an earlier session, as it holds that one's work.";

export type Row = Pick<MergeResult, 'outcome' | 'message'> & Partial<MergeResult>;

export interface Queue {
  into?: string | null;
  /** In a dry run: where each target would be by now, and the sandbox of any work in that. */
  imagined: Map<string, { commit: string; sandbox: WorktreeRecord['sandbox'] }> | undefined;
}

/** A merged commit that no branch has yet. */
interface Built {
  move: Move;
  sandbox: WorktreeRecord['sandbox'];
  /** The warning that the session's base has commits which the target lacks. */
  missing: string | undefined;
}

type MergeFacts = Pick<MergeVerdict, 'check' | 'setup'> & { warnings?: string[] };

/** One session's merge, while its worktree and the target are locked. */
export class Merge {
  constructor(
    private readonly worktree: SessionWorktree,
    private readonly work: Work,
    private readonly session: JobSession,
    private readonly into: string,
    private readonly queue: Queue,
    private readonly context: JobContext,
  ) {}

  async run(): Promise<Row> {
    const { worktree, work, session, context, into } = this;
    await checkSandboxMayMerge(worktree.repository, into, context);
    await checkDeliverable(worktree, work);
    const unresolved = unresolvedFiles(worktree, work);
    if (unresolved.length > 0) return this.conflict(unresolved, 'Conflicts are still open in its worktree');
    if (work.status.branch === into)
      throw new AppError('conflict', `The session works on ${into} itself.`, {
        hint: 'Pass another branch as into.',
      });
    const own = await commitOf(worktree, work, session, context);
    for (let build = 0; build < MAX_BUILDS; build++) {
      const row = await this.mergeOntoTip(own);
      if (row) return row;
    }
    throw new AppError(
      'conflict',
      `${into} moved each of the ${MAX_BUILDS} times that the merge was checked.`,
      {
        hint: 'Merge again when it is quieter.',
      },
    );
  }

  private get key(): string {
    return `${this.worktree.record.project.gitFolder}\0${this.into}`;
  }

  /** Undefined if the target moved before the merge could land. */
  private async mergeOntoTip(own: string): Promise<Row | undefined> {
    const { worktree, work, session, context, into } = this;
    const { repository, record } = worktree;
    const { imagined } = this.queue;
    const built = await this.build(own);
    if ('outcome' in built) return built;
    const { move, sandbox } = built;
    await checkCallerMayMerge(repository, move, record.branch, context);

    const { home } = context.worktrees;
    const [recipe, base, checkout] = await Promise.all([
      recipeOf(worktree, session.worktree_plan, { ...context, home, redactor: context.shell.redactor }),
      diffBaseOf(worktree, work),
      // Now as well as later, so that nobody waits for the check of a merge that cannot land.
      checkWayIsClear(repository, move),
    ]);
    const facts = await this.check(recipe, built);
    const { check, setup } = facts;
    if (setup || check?.passed === false) {
      this.markBehind();
      const failure = setup ? describeFailure('set-up', setup) : describeFailure('check', check!);
      const next = this.resumeAdvice('have it mended');
      return {
        ...facts,
        outcome: 'check_failed',
        message: `${failure} on the merged result, so ${into} stays as it is. ${next}`,
      };
    }
    const how = check
      ? `The check passed${check.stale ? ', but changed files' : ' on the merged result'}.`
      : 'It has no check, so it is unchecked.';
    if (imagined) {
      imagined.set(this.key, { commit: move.to, sandbox });
      return { ...facts, outcome: 'merged', message: `It would be merged into ${into}. ${how}` };
    }
    const clearCheckout = recipe.check ? await checkWayIsClear(repository, move) : checkout;
    if (!(await this.commitAndLand(own, move, clearCheckout))) return undefined;
    await this.noteMerged({ commit: move.to, head: own, content: work.content, base });
    return { ...facts, outcome: 'merged', commit: move.to, message: `Merged into ${into}. ${how}` };
  }

  /** Makes the merged commit without moving anything. A row says why there is none. */
  private async build(own: string): Promise<Built | Row> {
    const { worktree, work, session, context, into } = this;
    const { repository, record } = worktree;
    const { imagined } = this.queue;
    await repository.sync(into);
    const earlier = imagined?.get(this.key);
    // Work that is only imagined to be merged must not run outside its sandbox, whoever's check it is.
    const sandbox = record.sandbox ?? earlier?.sandbox;
    const from = earlier?.commit ?? (await repository.tipOf(into));
    if (!from)
      throw new AppError('not_found', `${record.project.root} has no branch ${into}.`, {
        hint: 'Pass a branch that it has as into.',
      });
    const [{ tree, isClean, conflicts }, tipTree, isForward, missing, rewrite] = await Promise.all([
      repository.mergeTrees(from, own),
      repository.treeOf(from),
      repository.continues(from, own),
      missingBaseWarning(worktree, work.head, { branch: into, tip: from }),
      rewriteOf(worktree, work.parents, { branch: into, tip: from }),
    ]);
    const isDone = isClean && tree === tipTree && work.content === record.merged?.content;
    if (rewrite && !isDone) return this.outOfStep(rewrite.reason);
    if (!isClean) return this.conflict(conflicts, `It conflicts with ${into}`);
    if (tree === tipTree) return this.nothingToMerge(from);
    const message = `Merge ${work.status.branch ?? record.branch}: ${subjectOf(session, context)}\n\n${trailersOf(session, context)}`;
    const [to, changes] = await Promise.all([
      isForward ? own : repository.commit(tree, [from, own], message),
      changesBetween(repository.git, from, tree),
    ]);
    return { move: { branch: into, from, to, changes }, sandbox, missing };
  }

  /** Runs the recipe's set-up and check on the merged commit. */
  private async check(recipe: Recipe, { move, sandbox, missing }: Built): Promise<MergeFacts> {
    const { worktree, context } = this;
    const { check: step } = recipe;
    const verdict: MergeVerdict = step
      ? await checkMerged(worktree, { commit: move.to, rules: sandbox }, { ...recipe, check: step }, context)
      : { check: null, warnings: [] };
    const { check, setup } = verdict;
    const warnings = [
      ...recipe.warnings,
      ...verdict.warnings,
      ...(step && sandbox && !worktree.record.sandbox ? [CHECKED_IN_SANDBOX] : []),
      ...(missing ? [`${missing} They come along.`] : []),
      ...(move.changes.has(REPOSITORY_FILE)
        ? [`It changes ${REPOSITORY_FILE}, whose commands later sessions will run.`]
        : []),
    ];
    return { check, setup, ...(warnings.length > 0 && { warnings }) };
  }

  /** The session's branch gets its commit first. After a kill, a second merge then finds that commit in the target. */
  private async commitAndLand(
    own: string,
    move: Move,
    checkout: Parameters<typeof land>[2],
  ): Promise<boolean> {
    const { worktree, work } = this;
    this.context.shell.signal.throwIfAborted();
    await adoptCommit(worktree, work, own);
    work.head = work.status.head = own;
    [work.parents, work.needsCommit] = [[own], false];
    worktree.save({ into: this.into, conflicted: [] });
    return land(worktree.repository, move, checkout);
  }

  /** The branch has moved, so no failure here may make the merge seem undone. */
  private async noteMerged(merged: Omit<NonNullable<WorktreeRecord['merged']>, 'branch'>): Promise<void> {
    const { worktree, work, session, context, into } = this;
    try {
      worktree.noteMerged({ ...merged, branch: into });
      context.progress({
        worktrees: [{ session_id: session.session_id, worktree: await describeWorktree(worktree, work) }],
      });
    } catch {
      // The next merge of the session finds its work in the target, and notes it then.
    }
  }

  private async nothingToMerge(tip: string): Promise<Row> {
    const { worktree, work, into } = this;
    const { record, repository } = worktree;
    const base = await diffBaseOf(worktree, work);
    if (!record.merged && work.tree === (await repository.treeOf(base)))
      return { outcome: 'nothing_to_merge', message: 'The session has no changes.' };
    if (!this.queue.imagined)
      await this.noteMerged(
        record.merged?.content === work.content
          ? record.merged
          : { commit: tip, head: work.head, content: work.content, base },
      );
    const message =
      (await repository.isAncestor(work.head, tip)) && !work.needsCommit
        ? `Its commits are in the history of ${into} already. Nothing is merged twice, not even after a revert.`
        : `${into} has all its changes already.`;
    return { outcome: 'nothing_to_merge', message };
  }

  private conflict(names: string[], what: string): Row {
    this.markBehind();
    const next = this.resumeAdvice('have them resolved');
    return {
      outcome: 'conflict',
      conflicts: names.slice(0, MAX_NAMED).map(shown),
      message: `${what}${names.length > 0 ? `: ${nameFiles(names)}` : ''}. Nothing was changed. ${next}`,
    };
  }

  private outOfStep(what: string): Row {
    this.markBehind();
    const next = `${this.resumeAdvice('bring it up to date')} Then review it again.`;
    return { outcome: 'blocked', message: `${what}. Nothing was changed. ${next}`, needs_resume: true };
  }

  /** A dry run leaves no mark on the session, and may have imagined what stands in its way. */
  private resumeAdvice(aim: string): string {
    return this.queue.imagined
      ? `After the real merge has said so too, resume the session to ${aim}.`
      : `Resume the session to ${aim}: it then finds the newest commits of ${this.into} in its worktree.`;
  }

  private markBehind(): void {
    if (!this.queue.imagined) this.worktree.save({ into: this.into, isBehind: true });
  }
}
