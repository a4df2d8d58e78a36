import fs from 'node:fs';
import path from 'node:path';
import { newToken } from '@quarterdeck/auth';
import { expandPath, messageOf, type ServiceContext, untilAborted, waitAtMost } from '@quarterdeck/base';
import type { ClaimedRun } from '@quarterdeck/coordinator-protocol';
import type { AgentCommand, Turn, TurnOutcome } from '../executor.js';
import type { Link } from '../link/link.js';
import { type Ending, Reporter } from '../link/reporter.js';
import type { ProcessGroup, ProcessGroups } from '../processes/process-groups.js';
import { credentialsOf, isLong } from './credentials.js';
import { chooseExecutor, type Executors } from './executors.js';
import { fillPlaceholders, mcpServersOf } from './mcp-servers.js';
import type { Resumes } from './resumes.js';
import type { OpenWorktree, Worktrees } from './worktrees.js';

/** What all runs of one runner share. */
export interface Workshop {
  context: ServiceContext;
  link: Link;
  agents: AgentCommand[];
  executors: Executors;
  groups: ProcessGroups;
  worktrees: Worktrees;
  resumes: Resumes;
  environment: Record<string, string>;
  facadeUrl: string;
  /** Aborts when the runner can wait no longer for a coordinator. */
  abandoned: AbortSignal;
  /** Whether another run works in this folder. */
  isInUse(folder: string, besides: ActiveRun): boolean;
}

/** How long an interrupted executor gets to cancel politely, before its processes are signalled. */
export const CANCEL_MS = 1000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** One run, from its claim to its acknowledged report. */
export class ActiveRun {
  /** Another coordinator gives no token, yet the facade wants one. */
  readonly token: string;
  /** Never rejects. */
  readonly finished: Promise<void>;
  /** True once the coordinator has acknowledged `started`. */
  hasBegun = false;
  isWorking = false;
  cwd: string | undefined;
  private readonly controller = new AbortController();
  private readonly groups: ProcessGroup[] = [];
  private readonly reporter: Reporter;
  private interruption: Ending | undefined;
  /** True once an executor has the turn, unless its first program could not be started. */
  private mayHaveWorked = false;

  constructor(
    readonly run: ClaimedRun,
    private readonly shop: Workshop,
  ) {
    this.token = run.run_token ?? newToken();
    this.reporter = new Reporter({ ...run, run_token: this.token }, shop.link, shop.context, shop.abandoned);
    this.finished = this.carryOut().catch((error: unknown) => {
      const what = this.hasBegun ? "A run's report was not taken" : 'A run was not started';
      shop.context.logger.warn(`${what}. ${messageOf(error)}`, { run_id: run.run_id });
    });
  }

  /** Ends the run early. The first cause stands; false if there was one already. */
  interrupt(ending: Ending): boolean {
    if (this.interruption) return false;
    this.interruption = ending;
    if (this.isWorking) for (const group of this.groups) group.adoptDescendants();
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
    const timer = seconds
      ? setTimeout(
          () => this.interrupt({ status: 'failed', error }),
          Math.min(seconds * 1000, LONGEST_TIMER_MS),
        )
      : undefined;
    const ending = await this.work();
    clearTimeout(timer);
    await this.reporter.end(ending);
    this.shop.context.logger.debug('A run has ended', { run_id, session_id, status: ending.status });
  }

  private async work(): Promise<Ending> {
    const { run, shop } = this;
    let worktree: OpenWorktree | undefined;
    let outcome: TurnOutcome;
    try {
      this.controller.signal.throwIfAborted();
      const project = this.projectFolder();
      if (run.wants_worktree || run.worktree)
        worktree = await shop.worktrees.open(project, run.session_id, run.worktree);
      this.cwd = worktree?.cwd ?? project;
      outcome = await this.execute(project, this.cwd);
    } catch (error) {
      outcome = { error: messageOf(error), ...(!this.mayHaveWorked && { undelivered: true }) };
    }
    this.isWorking = false;
    // What comes during the clean-up does not spoil a finished turn.
    const status = outcome.error === undefined ? 'completed' : 'failed';
    const ending: Ending = this.interruption
      ? { ...outcome, error: undefined, ...this.interruption }
      : { ...outcome, status };
    await Promise.allSettled(this.groups.map((group) => group.end()));
    return { ...ending, worktree: await worktree?.close((folder) => shop.isInUse(folder, this)) };
  }

  private projectFolder(): string {
    const { link, context } = this.shop;
    const folder = expandPath(
      this.run.project_dir ?? '.',
      context.settings.env,
      link.registration.project_dir,
    );
    if (fs.existsSync(path.join(folder, path.sep))) return folder;
    throw new Error(
      `The project folder ${folder} is no folder on ${link.registration.hostname}. Pass a project_dir that exists there.`,
    );
  }

  private async execute(project: string, cwd: string): Promise<TurnOutcome> {
    const { shop, reporter } = this;
    const { signal } = this.controller;
    const run = await shop.resumes.complete(this.run, signal);
    signal.throwIfAborted();
    const { executor, profile } = chooseExecutor(run, shop.agents, shop.executors);
    const facade = { url: shop.facadeUrl, sessionId: run.session_id, token: this.token };
    const blueprint = run.resolved_agent_blueprint
      ? fillPlaceholders(run.resolved_agent_blueprint, facade)
      : undefined;
    const mcpServers = mcpServersOf(blueprint, facade);
    // They may come from the coordinator's environment, which this runner does not know.
    for (const secret of [...credentialsOf(mcpServers), ...(run.secret_values ?? [])].filter(isLong))
      if (secret !== this.token) shop.context.redactor.addRotating(secret);
    const turn: Turn = {
      run,
      blueprint,
      cwd,
      mcpServers,
      signal,
      spawn: async (command, env) => {
        signal.throwIfAborted();
        if (!this.isWorking) throw new Error('The turn is over.');
        this.mayHaveWorked = this.groups.length > 0;
        const group = await shop.groups.start(command, cwd, { ...shop.environment, PWD: cwd, ...env });
        this.mayHaveWorked = true;
        this.groups.push(group);
        return group.child;
      },
      bind: (id) =>
        reporter.bind({ executor_session_id: id, executor_profile: profile, project_dir: project }),
      emit: (event) => reporter.emit(event),
      mask: (text) => reporter.mask(text),
    };
    this.mayHaveWorked = true;
    const working = executor(turn);
    const outstayed = untilAborted(signal).then(async () => {
      await waitAtMost(working, CANCEL_MS);
      return {};
    });
    return Promise.race([working, outstayed]);
  }
}
