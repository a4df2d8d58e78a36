import { AppError, expandPath, messageOf, type ServiceContext, toAppError } from '@quarterdeck/base';
import type { ClaimedJob, JobReport } from '@quarterdeck/coordinator-protocol';
import type { CoordinatorApi } from '../coordinator/api.js';
import { isRejected } from '../coordinator/retry.js';
import type { ProcessGroups } from '../processes/process-groups.js';
import type { Worktrees } from '../worktrees/worktrees.js';
import type { JobContext } from './job-context.js';

export interface JobDependencies {
  context: ServiceContext;
  api: CoordinatorApi;
  groups: ProcessGroups;
  worktrees: Worktrees;
  environment: Record<string, string>;
  scratch: string;
  /** Aborts when the runner can wait no longer for a coordinator. */
  abandoned: AbortSignal;
  isInUse(folder: string): boolean;
}

const SHUT_DOWN = new AppError('unavailable', 'The runner was shut down before it had finished.', {
  hint: 'Call again. Nothing is merged twice.',
});

/** The jobs that this runner has, each from its claim to its acknowledged report. */
export class ActiveJobs {
  private readonly jobs = new Map<string, Promise<void>>();
  private readonly controller = new AbortController();

  constructor(private readonly deps: JobDependencies) {}

  get ids(): string[] {
    return [...this.jobs.keys()];
  }

  /** A job that is offered again while it is here is the same one. */
  take(job: ClaimedJob): void {
    const { job_id } = job;
    if (this.jobs.has(job_id)) return;
    const done = this.run(job)
      .catch((error: unknown) =>
        this.deps.context.logger.warn(`A job's report was not taken. ${messageOf(error)}`, { job_id }),
      )
      .finally(() => this.jobs.delete(job_id));
    this.jobs.set(job_id, done);
  }

  async interruptAll(): Promise<void> {
    this.controller.abort(SHUT_DOWN);
    await Promise.all(this.jobs.values());
  }

  private async run(job: ClaimedJob): Promise<void> {
    const { api, context, abandoned } = this.deps;
    const post = (report: JobReport): Promise<void> =>
      api.deliver(`/runner/jobs/${encodeURIComponent(job.job_id)}`, report, abandoned);
    await post({ status: 'running' });

    // Each report carries all that is known by then, so that one can stand for those that were not sent.
    const known: Pick<JobReport, 'activity' | 'result'> & { worktrees: NonNullable<JobReport['worktrees']> } =
      { worktrees: [] };
    let sending = Promise.resolve();
    let hasNews = false;
    const sendNews = async (): Promise<void> => {
      if (!hasNews) return;
      hasNews = false;
      const { worktrees } = known;
      known.worktrees = [];
      await post({ ...known, worktrees, status: 'running' }).catch(() =>
        known.worktrees.unshift(...worktrees),
      );
    };
    const progress: JobContext['progress'] = ({ worktrees, ...news }) => {
      Object.assign(known, news).worktrees.push(...(worktrees ?? []));
      hasNews = true;
      sending = sending.then(sendNews);
    };

    let ending: JobReport;
    try {
      const { carryOut } = await import('./carry-out.js');
      ending = {
        status: 'completed',
        result: await carryOut(this.withAbsoluteProjects(job), this.contextFor(job, progress)),
      };
    } catch (error) {
      const explained =
        toAppError(error) ??
        new AppError('upstream', messageOf(error), { hint: 'Remove that cause, then call again.' });
      const message = context.redactor.mask(explained.message, { byShape: true, maxLength: 3000 });
      ending = {
        status: 'failed',
        error: { code: explained.code, message, hint: explained.hint, reason: explained.reason },
      };
    }
    hasNews = false;
    await sending;
    await post({ ...known, activity: null, ...ending }).catch((error: unknown) => {
      if (!isRejected(error)) throw error;
      const message = `The job ended, but its report was refused. ${messageOf(error)}`;
      return post({
        status: 'failed',
        error: { code: 'upstream', message, hint: 'Call again, for less at once.' },
      });
    });
  }

  private withAbsoluteProjects(job: ClaimedJob): ClaimedJob {
    const { api, context } = this.deps;
    const sessions = job.sessions.map((session) => ({
      ...session,
      project_dir:
        session.worktree &&
        expandPath(session.project_dir ?? '.', context.settings.env, api.registration.project_dir),
    }));
    return { ...job, sessions };
  }

  private contextFor(job: ClaimedJob, progress: JobContext['progress']): JobContext {
    const { api, context, groups, environment, worktrees, scratch } = this.deps;
    return {
      worktrees,
      scratch,
      progress,
      shell: { groups, environment, redactor: context.redactor, signal: this.controller.signal },
      hostname: api.registration.hostname,
      caller: job.caller ?? undefined,
      isInUse: (folder) => this.deps.isInUse(folder),
    };
  }
}
