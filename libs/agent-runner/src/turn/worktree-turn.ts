import { AppError, messageOf } from '@quarterdeck/base';
import type { CheckResult, ClaimedRun, CommandResult, Worktree } from '@quarterdeck/coordinator-protocol';
import type { Verdict } from '../checks/repair-loop.js';
import { describeFailure, runCommand, type Shell } from '../checks/run-command.js';
import { notice } from '../coordinator/events.js';
import type { Reporter } from '../coordinator/reporter.js';
import type { RunSandbox } from '../sandbox/run-sandbox.js';
import { passOverRefusedPack } from '../sandbox/take-pack.js';
import { closeWorktree } from '../worktrees/close.js';
import { conflictBriefing, mergeTarget, unresolvedFiles } from '../worktrees/merge-target.js';
import { type Opened, openWorktree } from '../worktrees/open.js';
import { describeWorktree } from '../worktrees/own-changes.js';
import { prepare, runCheck, type RunStep } from '../worktrees/prepare.js';
import type { Worktrees } from '../worktrees/worktrees.js';

interface Dependencies {
  worktrees: Worktrees;
  shell: Shell;
  reporter: Reporter;
  hostname: string;
  sandbox: RunSandbox | undefined;
}

const CHANGED_BY_CHECK = 'Files changed while the check ran. A check should only read them.';

/** A run's use of its session's worktree: before the agent, between its attempts, and after. */
export class WorktreeTurn {
  /** What the agent should know beside its prompt. */
  readonly briefing: string[] = [];
  /** The part of it that is in the transcript too: what we did to its files. */
  readonly notices: string[] = [];

  private constructor(
    private readonly opened: Opened,
    private readonly run: ClaimedRun,
    private readonly deps: Dependencies,
  ) {}

  static async open(run: ClaimedRun, project_dir: string, deps: Dependencies): Promise<WorktreeTurn> {
    const { worktrees, shell, reporter, hostname } = deps;
    const context = { home: worktrees.home, hostname, redactor: shell.redactor, signal: shell.signal };
    const sandbox = deps.sandbox && { rules: deps.sandbox.rules, parentFolder: run.sandbox?.parent?.folder };
    const opened = await openWorktree(worktrees, { ...run, project_dir, sandbox }, context);
    reporter.totals.warn([...opened.warnings, ...opened.recipe.warnings]);
    for (const text of opened.notices) reporter.emit(notice(text));
    reporter.worktreeOpened({ worktree: await describeWorktree(opened.worktree), project_dir });
    return new WorktreeTurn(opened, run, deps);
  }

  get cwd(): string {
    return this.opened.worktree.cwd;
  }

  get fixAttempts(): number {
    return this.opened.recipe.fixAttempts;
  }

  get hasCheck(): boolean {
    return this.opened.recipe.check !== undefined;
  }

  /** Call it before anything runs in the worktree. */
  async enterSandbox(): Promise<void> {
    const { sandbox, reporter } = this.deps;
    const { worktree } = this.opened;
    if (!sandbox) return;
    const { target } = worktree.record;
    const own = await worktree.privateRepository();
    // The target is shown only for the agent to compare with, and it may have blocked that name itself.
    const [placed] = await Promise.all([
      sandbox.place(worktree),
      target && own?.show(target).catch(() => undefined),
    ]);
    await reporter.sandboxed(placed);
  }

  /** Makes it ready. Gives the set-up's result if its failure means that the agent should not begin. */
  async prepare(): Promise<CommandResult | undefined> {
    const { worktree, recipe } = this.opened;
    const { record } = worktree;
    if (this.run.merge_target ?? record.isBehind) {
      const { briefing, warnings } = await mergeTarget(worktree, this.deps.shell.signal);
      this.deps.reporter.totals.warn(warnings);
      if (briefing) this.tell(briefing);
    }
    const work = record.conflicted.length > 0 ? await worktree.read().catch(passOverRefusedPack) : undefined;
    const unresolved = work ? unresolvedFiles(worktree, work) : [];
    if (unresolved.length > 0) this.tell(conflictBriefing(unresolved));
    // Conflict markers may well break a set-up, so it then waits for the end of the turn.
    const failure = unresolved.length > 0 ? undefined : await this.setUp();
    if (
      failure &&
      (this.opened.isFresh || (record.isUnused && (await worktree.read())?.head === record.base))
    )
      return failure;
    // The session's own work may be the cause, which only its agent can mend.
    if (failure)
      this.briefing.push(
        `${describeFailure('set-up', failure)}, and runs again after your turn:\n${failure.output}`,
      );
    if (recipe.check)
      this.briefing.push(`When you end your turn, your work is checked with: ${recipe.check.command}`);
    return undefined;
  }

  /** From now on, what is in the worktree may be work. */
  handOver(): void {
    const { worktree } = this.opened;
    if (worktree.record.isUnused || worktree.record.isBehind)
      worktree.save({ isUnused: false, isBehind: false });
  }

  /** Call it once the agent's processes have ended. */
  async verify(attempts: number): Promise<Verdict> {
    const { worktree, recipe } = this.opened;
    if (recipe.setup || recipe.check || recipe.copy.patterns.length > 0) await worktree.rereadSettings();
    const setup = await this.setUp();
    if (setup || !recipe.check) return { setup };
    const work = await worktree.read();
    if (!work || !worktree.gitFolder)
      throw new AppError(
        'not_found',
        'The worktree was removed during the turn, so nothing could be checked.',
        {
          hint: 'Resume the session to get a new one.',
        },
      );
    const check = {
      ...(await runCheck(worktree, recipe, recipe.check, this.runStep)),
      attempts,
      content: work.content,
    };
    worktree.save({ check });
    return { check };
  }

  /** It never rejects. In doubt the worktree stays. */
  async close(
    { check, undelivered }: { check?: CheckResult | null; undelivered?: boolean | null },
    isInUse: (folder: string) => boolean,
  ): Promise<{ worktree: Worktree; check?: CheckResult }> {
    const { worktree, lock, isFresh } = this.opened;
    const { reporter, worktrees } = this.deps;
    const { path } = worktree.record;
    try {
      const isNeeded = worktrees.isKeptForChild(path) || isInUse(path);
      const closed = await closeWorktree(worktree, {
        isNeeded,
        isAbandoned: isFresh && Boolean(undelivered),
      });
      reporter.totals.warn(closed.warnings);
      if (!check?.passed || closed.content === check.content) return { worktree: closed.worktree };
      reporter.totals.warn([CHANGED_BY_CHECK]);
      return { worktree: closed.worktree, check: { ...check, stale: true } };
    } catch (error) {
      reporter.totals.warn([`The changes in ${path} could not be read: ${messageOf(error)}`]);
      return { worktree: await describeWorktree(worktree) };
    } finally {
      lock.release();
    }
  }

  private setUp(): Promise<CommandResult | undefined> {
    const warn = (warnings: string[]): void => this.deps.reporter.totals.warn(warnings);
    return prepare(this.opened.worktree, this.opened.recipe, { run: this.runStep, warn });
  }

  private tell(text: string): void {
    this.briefing.push(text);
    this.notices.push(text);
    this.deps.reporter.emit(notice(text));
  }

  private readonly runStep: RunStep = async (tool_name, step) => {
    const { reporter, shell, sandbox } = this.deps;
    reporter.emit({ event_type: 'pre_tool', tool_name, tool_input: { command: step.command } });
    const result = await runCommand(step, { ...shell, sandbox: sandbox?.forCommands() });
    const error = result.passed
      ? null
      : `${describeFailure(tool_name === 'setup' ? 'set-up' : 'check', result)}.`;
    reporter.emit({ event_type: 'post_tool', tool_name, tool_output: result.output, error });
    return result;
  };
}
