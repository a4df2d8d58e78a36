import { AppError, isAppError, type Redactor, withRetries } from '@quarterdeck/base';
import type { CoordinatorClient } from '@quarterdeck/coordinator-client';
import {
  type Job,
  JOB_RESULTS,
  type JobKind,
  type JobRequest,
  type JobResult,
} from '@quarterdeck/coordinator-protocol';
import type * as z from 'zod';
import type { FacadeCall } from '../define-tool.js';
import { whenChanged } from '../progress.js';
import { LEVELS, requireLevel } from '../sessions/api-level.js';

/** A long poll ends the moment the job does. It is renewed this often, for news. */
const HOLD_SECONDS = 2;
const RECONNECT_MS = 500;

export type JobCall = Pick<FacadeCall, 'coordinator' | 'services' | 'signal' | 'deadline' | 'progress'>;
type Request = z.input<typeof JobRequest>;

const hasEnded = ({ status }: Job): boolean => status === 'completed' || status === 'failed';

export function resultOf<Kind extends JobKind>(kind: Kind, { result, hostname }: Job): JobResult<Kind> {
  const parsed = JOB_RESULTS[kind].safeParse(result);
  if (parsed.success) return parsed.data as JobResult<Kind>;
  throw new AppError('upstream', `The runner on ${hostname} gave an unreadable result for ${kind}.`, {
    hint: 'Run the same version of Quarterdeck there as here.',
    cause: parsed.error,
  });
}

/** Why a job failed. The message may quote git. */
export function errorOf({ error, hostname }: Job, redactor: Redactor): AppError {
  const {
    code = 'upstream',
    message = `The runner on ${hostname} gave no reason.`,
    hint,
    reason,
  } = error ?? {};
  return new AppError(
    code === 'internal' ? 'upstream' : code,
    redactor.mask(message, { byShape: true, maxLength: 2000 }),
    { hint: hint ?? "Read that runner's log.", reason },
  );
}

/** Work on worktrees, which the runner that has the files does. */
export class Jobs {
  private constructor(
    public coordinator: CoordinatorClient,
    private readonly call: JobCall,
  ) {}

  /** Throws if the coordinator has no jobs. `name` is the tool or command that needs them. */
  static async for(name: string, call: JobCall): Promise<Jobs> {
    const coordinator = await call.coordinator();
    await requireLevel(coordinator, LEVELS.jobs, `does not support ${name}`, call.signal);
    return new Jobs(coordinator, call);
  }

  /** Does a job to its end. It throws if the job fails or the call's deadline comes first. */
  async run<Kind extends JobKind>(request: Request & { kind: Kind }): Promise<JobResult<Kind>> {
    const job = await this.follow(await this.start(request));
    if (job.status === 'completed') return resultOf<Kind>(request.kind, job);
    if (job.status === 'failed') throw errorOf(job, this.call.services.redactor);
    const state = job.status === 'pending' ? 'has not begun it yet' : 'is still at it';
    throw new AppError('timeout', `Time ran out, and the runner on ${job.hostname} ${state}.`, {
      hint: 'It may still be done. Call again to wait on.',
    });
  }

  start(request: Request): Promise<Job> {
    return this.coordinator.createJob(request, this.holdSeconds(), this.call.signal);
  }

  /** The job once it has ended, or as it is at the call's deadline. `countOf` says how far it has come. */
  async follow(first: Job, countOf?: (job: Job) => { done: number; total: number }): Promise<Job> {
    let job = first;
    const report = whenChanged(this.call.progress);
    while (!hasEnded(job) && !this.call.deadline.hasPassed) {
      const message = job.activity ?? `Waiting for the runner on ${job.hostname}.`;
      report({ message, ...countOf?.(job) });
      const next = await this.read(job.job_id);
      if (!next) {
        throw new AppError('not_found', `The coordinator no longer knows ${job.job_id}.`, {
          hint: 'Call get_agent_session_status to see what became of the worktree.',
        });
      }
      job = next;
    }
    return job;
  }

  /** One long poll, which outlasts a restart of the coordinator, perhaps at another address. */
  private read(jobId: string): Promise<Job | undefined> {
    const { deadline, signal } = this.call;
    let hasFailed = false;
    const attempt = async (): Promise<Job | undefined> => {
      if (hasFailed) this.coordinator = await this.call.coordinator();
      return this.coordinator.getJob(jobId, this.holdSeconds(), signal);
    };
    const retryError = (error: unknown): boolean => (hasFailed = isAppError(error, 'unavailable'));
    return withRetries(attempt, { initialDelayMs: RECONNECT_MS, deadline, signal, retryError });
  }

  private holdSeconds(): number {
    return Math.min(HOLD_SECONDS, this.call.deadline.leftMs / 1000);
  }
}
