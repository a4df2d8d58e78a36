import path from 'node:path';
import { agentPrincipal, type Principal } from '@quarterdeck/auth';
import { expandPath, messageOf, sleep } from '@quarterdeck/base';
import type { AncestorRights, ClaimedRun } from '@quarterdeck/coordinator-protocol';
import type { FinalReport } from './coordinator/reporter.js';
import { isOutage, retryRequest } from './coordinator/retry.js';
import { ActiveJobs } from './jobs/active-jobs.js';
import { ActiveRun, type RunDependencies } from './turn/active-run.js';
import { Resumes } from './turn/resumes.js';

/** Keeps a coordinator that answers at once, with nothing new, from making the loop spin. */
const MIN_IDLE_POLL_MS = 50;

export interface ChildPlace {
  /** Absent where the coordinator's default, the parent's project, is right. */
  folder?: string;
  /** Set for a folder that only this machine has. */
  hostname?: string;
}

/** Takes work from the coordinator, and keeps it informed of the runs that are here. */
export class Dispatcher {
  private readonly runs = new Map<string, ActiveRun>();
  private readonly deps: RunDependencies;
  private readonly jobs: ActiveJobs;

  constructor(
    deps: Omit<RunDependencies, 'isInUse' | 'resumes'> & { scratch: string },
    private readonly stopping: AbortSignal,
  ) {
    const isInUse = (folder: string, besides?: ActiveRun): boolean =>
      this.active.some(
        (other) =>
          other !== besides && other.isWorking && `${other.cwd}${path.sep}`.startsWith(folder + path.sep),
      );
    this.deps = { ...deps, isInUse, resumes: new Resumes(deps.api) };
    this.jobs = new ActiveJobs({ ...deps, isInUse });
  }

  get jobCount(): number {
    return this.jobs.ids.length;
  }

  get active(): ActiveRun[] {
    return [...this.runs.values()];
  }

  agentOfToken(token: string): Principal | undefined {
    const active = this.runOfToken(token);
    return active && agentPrincipal(active.run.session_id, token, active.traceparent);
  }

  placeChild(token: string, given: string | undefined): ChildPlace {
    const { context, api, worktrees } = this.deps;
    const cwd = this.runOfToken(token)?.cwd;
    if (!cwd) return { folder: given };
    const folder = expandPath(given ?? '.', context.settings.env, cwd);
    if (worktrees.keepForChild(folder)) return { folder, hostname: api.registration.hostname };
    // The child's runner, which may be another user's, expands a `~`.
    return { folder: given === undefined || /^~($|\/)/.test(given) ? given : folder };
  }

  /** Takes runs until the runner stops, or the coordinator tells it to. */
  async poll(): Promise<void> {
    const { api, context } = this.deps;
    let lastProblem: string | undefined;
    const logOnce = (error: unknown): true => {
      if (!isOutage(error) && lastProblem !== (lastProblem = messageOf(error)))
        context.logger.error(`The runner gets no work, and keeps asking. ${lastProblem}`);
      return true;
    };
    while (!this.stopping.aborted) {
      const asked = performance.now();
      const answer = await retryRequest(() => api.poll(this.stopping), {
        retryError: logOnce,
        signal: this.stopping,
      }).catch(() => undefined);
      if (!answer || answer.deregistered) return;
      const stopped = this.active
        .filter(({ run }) => answer.stop_sessions?.includes(run.session_id))
        .filter((active) => active.interrupt({ status: 'stopped' }));
      if (answer.run) this.take(answer.run);
      else if (answer.job) this.jobs.take({ ...answer.job, caller: this.withFolder(answer.job.caller) });
      else if (stopped.length === 0) await this.pause(MIN_IDLE_POLL_MS - (performance.now() - asked));
    }
  }

  /** Sends heartbeats until the signal aborts, which is after the last report. */
  async sendHeartbeats(signal: AbortSignal): Promise<void> {
    const { api } = this.deps;
    const sendOne = async (): Promise<void> => {
      await api.post('/runner/heartbeat', { run_ids: [...this.runs.keys()], job_ids: this.jobs.ids }, signal);
      await Promise.all(this.active.map((active) => this.dropIfEnded(active, signal)));
    };
    try {
      for (;;) {
        await sleep(api.heartbeatMs, signal);
        await retryRequest(sendOne, { retryError: () => true, signal });
      }
    } catch {
      // Only the signal ends the loop.
    }
  }

  async interruptAll(ending: FinalReport): Promise<void> {
    for (const active of this.active) active.interrupt(ending);
    await Promise.all([this.jobs.interruptAll(), ...this.active.map((active) => active.finished)]);
  }

  private runOfToken(token: string): ActiveRun | undefined {
    return this.active.find((active) => active.isWorking && active.token === token);
  }

  private take(run: ClaimedRun): void {
    const earlier = this.runs.get(run.run_id);
    // The coordinator hands a run out again if our `started` was slow. The same run must never be under way twice.
    if (earlier) return void earlier.finished.then(() => earlier.hasBegun || this.take(run));
    if (this.stopping.aborted) return;
    for (const active of this.active) {
      if (active.run.session_id === run.session_id && this.deps.api.isOurs) active.interrupt(GIVEN_UP);
    }
    const active = new ActiveRun(this.withAncestorFolders(run), this.deps);
    this.runs.set(run.run_id, active);
    void active.finished.then(() => this.runs.delete(run.run_id));
  }

  /** Only an agent's runner knows exactly where it works. */
  private withFolder<Rights extends AncestorRights | null | undefined>(rights: Rights): Rights {
    const here = rights && this.active.find((active) => active.run.session_id === rights.session_id);
    return here?.cwd ? { ...rights, folder: here.cwd } : rights;
  }

  private withAncestorFolders(run: ClaimedRun): ClaimedRun {
    const { ancestors, worktree_plan: plan } = run;
    const worktree_plan = plan && {
      ...plan,
      started_by: this.withFolder(plan.started_by),
      setup_by: this.withFolder(plan.setup_by),
      check_by: this.withFolder(plan.check_by),
    };
    return { ...run, ancestors: ancestors?.map((ancestor) => this.withFolder(ancestor)), worktree_plan };
  }

  /** The coordinator fails the runs of a runner that it has not heard from, and their agents must not work on. */
  private async dropIfEnded(active: ActiveRun, signal: AbortSignal): Promise<void> {
    if (active.isWorking && (await this.deps.api.hasEnded(active.run.run_id, signal)))
      active.interrupt(GIVEN_UP);
  }

  private async pause(ms: number): Promise<void> {
    if (ms > 0) await sleep(ms, this.stopping).catch(() => undefined);
  }
}

const GIVEN_UP: FinalReport = { status: 'failed', error: 'The coordinator had given the run up.' };
