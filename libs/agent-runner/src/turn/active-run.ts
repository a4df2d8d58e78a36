import fs from 'node:fs';
import path from 'node:path';
import { newToken } from '@quarterdeck/auth';
import { AppError, expandPath, messageOf, withinTime } from '@quarterdeck/base';
import type { ClaimedRun } from '@quarterdeck/coordinator-protocol';
import type { Tracer } from '@quarterdeck/tracing';
import { type Repair, workUntilChecked } from '../checks/repair-loop.js';
import { describeFailure } from '../checks/run-command.js';
import { type FinalReport, Reporter } from '../coordinator/reporter.js';
import type { TurnOutcome } from '../executor.js';
import type { RunSandbox } from '../sandbox/run-sandbox.js';
import type { Worktrees } from '../worktrees/worktrees.js';
import { type AttemptDependencies, Attempts } from './attempts.js';
import { RunRedactor } from './run-redactor.js';
import { sandboxOf } from './sandboxing.js';
import { traceRun } from './trace-run.js';
import { WorktreeTurn } from './worktree-turn.js';

/** What all runs of one runner share. */
export interface RunDependencies extends AttemptDependencies {
  tracer: Tracer;
  worktrees: Worktrees;
  /** Aborts when the runner can wait no longer for a coordinator. */
  abandoned: AbortSignal;
  /** Whether another run works in this folder. */
  isInUse(folder: string, besides: ActiveRun): boolean;
}

const SETUP_IN_SANDBOX =
  'It ran in the sandbox, which has only the hosts of `allow` and the files of `read`. ';
const CHECKED_LATER =
  'The work has not been checked yet, as the agent awaits a child. Its last turn will be.';

const lastLines = (output: string): string => output.split('\n').slice(-15).join('\n').slice(-1200);

/** One run, from its claim to its acknowledged report. */
export class ActiveRun {
  /** Opens the runner's facade. The runner makes one itself if the coordinator gives none. */
  readonly token: string;
  /** Never rejects. */
  readonly finished: Promise<void>;
  /** True once the coordinator has acknowledged `started`. */
  hasBegun = false;
  isWorking = false;
  cwd: string | undefined;
  /** The run's span, under which its agent's calls and children go. */
  traceparent: string | undefined;
  private readonly controller = new AbortController();
  private readonly redactor: RunRedactor;
  private readonly reporter: Reporter;
  private readonly attempts: Attempts;
  private worktree: WorktreeTurn | undefined;
  private sandbox: RunSandbox | undefined;
  private interruption: FinalReport | undefined;

  constructor(
    readonly run: ClaimedRun,
    private readonly deps: RunDependencies,
  ) {
    this.token = run.run_token ?? newToken();
    this.redactor = new RunRedactor(deps.context.redactor, this.token);
    this.reporter = new Reporter(
      { ...run, run_token: this.token },
      deps.api,
      this.redactor,
      deps.context.logger,
      deps.abandoned,
    );
    const { token, redactor, reporter, controller } = this;
    this.attempts = new Attempts({ run, token, redactor, reporter, signal: controller.signal }, deps);
    this.finished = this.carryOut().catch((error: unknown) => {
      const what = this.hasBegun ? "A run's report was not taken" : 'A run was not started';
      deps.context.logger.warn(`${what}. ${messageOf(error)}`, { run_id: run.run_id });
    });
  }

  /** Ends the run early. Returns false if it was interrupted before: the first cause stands. */
  interrupt(ending: FinalReport): boolean {
    if (this.interruption) return false;
    this.interruption = ending;
    if (this.isWorking) this.attempts.adoptDescendants();
    this.controller.abort(new Error(ending.error ?? 'The run was stopped.'));
    return true;
  }

  private async carryOut(): Promise<void> {
    const { run_id, session_id, timeout_seconds, resolved_agent_blueprint: blueprint } = this.run;
    await this.reporter.started();
    this.hasBegun = this.isWorking = true;
    const seconds = timeout_seconds ?? blueprint?.timeout_seconds;
    const setting = blueprint?.timeout_seconds
      ? 'timeout_seconds in its blueprint'
      : 'ORCHESTRATOR_MAX_RUN_SECONDS on the coordinator';
    const error = `The run was ended at its time limit of ${seconds} s. For more time, raise ${setting}.`;
    const working = traceRun(this.deps.tracer, this.run, (traceparent) => {
      this.traceparent = traceparent;
      return this.work();
    });
    if (seconds && !(await withinTime({ ms: seconds * 1000 }, () => working)))
      this.interrupt({ status: 'failed', error });
    const ending = await working;
    await this.reporter.end(ending);
    this.deps.context.logger.debug('A run has ended', { run_id, session_id, status: ending.status });
  }

  private async work(): Promise<FinalReport> {
    const { run, deps } = this;
    let outcome: TurnOutcome;
    try {
      this.controller.signal.throwIfAborted();
      const named = this.projectFolder();
      this.sandbox = await sandboxOf(run, named, deps, (warnings) => this.reporter.totals.warn(warnings));
      const project = this.sandbox?.project ?? named;
      const hasWorktree = run.wants_worktree || run.worktree;
      if (!hasWorktree) this.cwd = project;
      if (!hasWorktree && this.sandbox) await this.reporter.sandboxed(await this.sandbox.place(undefined));
      outcome = await (hasWorktree ? this.workInWorktree(project) : this.attempt(project));
    } catch (error) {
      outcome = { error: this.attempts.explain(error), undelivered: true };
    }
    this.isWorking = false;
    // A stop or timeout that arrives during the clean-up must not fail a finished turn.
    const status = outcome.error === undefined ? 'completed' : 'failed';
    const ending: FinalReport = this.interruption
      ? {
          ...outcome,
          result: outcome.result ?? this.reporter.saidSoFar,
          error: undefined,
          ...this.interruption,
        }
      : { ...outcome, status };
    await this.attempts.endProcesses();
    const closed = await this.worktree?.close(outcome, (folder) => deps.isInUse(folder, this));
    await this.sandbox?.release();
    return { ...ending, ...closed };
  }

  private async workInWorktree(project: string): Promise<TurnOutcome> {
    const { run, deps, reporter, redactor } = this;
    const { api, worktrees, groups, environment } = deps;
    const { signal } = this.controller;
    const shell = { groups, environment, redactor, signal };
    const { hostname } = api.registration;
    const worktree = await WorktreeTurn.open(run, project, {
      worktrees,
      shell,
      reporter,
      hostname,
      sandbox: this.sandbox,
    });
    [this.worktree, this.cwd] = [worktree, worktree.cwd];
    await worktree.enterSandbox();
    const setup = await worktree.prepare();
    if (setup) {
      const error = `${describeFailure('set-up', setup)}, so the agent never began. ${this.sandbox ? SETUP_IN_SANDBOX : ''}${lastLines(setup.output)}`;
      return { setup, error: error.trim(), undelivered: true };
    }
    worktree.handOver();
    return workUntilChecked({
      attempt: (repair) => this.attempt(project, repair),
      verify: async (attempts) => {
        // What the agent left running could change files under the check.
        if (worktree.hasCheck) await this.attempts.endProcesses();
        if (!worktree.hasCheck || !(await api.awaitsCallback(run.session_id, signal)))
          return worktree.verify(attempts);
        reporter.totals.warn([CHECKED_LATER]);
        return {};
      },
      fixAttempts: run.resolved_agent_blueprint?.type === 'procedural' ? 0 : worktree.fixAttempts,
      signal,
      explain: (error) => this.attempts.explain(error),
    });
  }

  private attempt(project: string, repair?: Repair): Promise<TurnOutcome> {
    const { cwd = project, sandbox, worktree } = this;
    return this.attempts.make({ project, cwd, sandbox, worktree }, repair);
  }

  private projectFolder(): string {
    const { api, context } = this.deps;
    const folder = expandPath(
      this.run.project_dir ?? '.',
      context.settings.env,
      api.registration.project_dir,
    );
    if (fs.existsSync(path.join(folder, path.sep))) return folder;
    throw new AppError(
      'not_found',
      `The project folder ${folder} is no folder on ${api.registration.hostname}.`,
      { hint: 'Pass a project_dir that exists there.' },
    );
  }
}
