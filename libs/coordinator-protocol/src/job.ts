// A job is work on worktrees that needs no agent, such as a merge. The coordinator hands it to the runner
// that has the files, so that the caller may be on any machine.
import * as z from 'zod';
import { CoordinatorError } from './error.js';
import { JsonObject, orNull, ShallowObject } from './json.js';
import { AncestorRights } from './rights.js';
import { GitName, Worktree, WorktreePlan } from './worktree.js';

/** @limit The sessions in one merge. More are refused. */
export const MAX_MERGED_AT_ONCE = 50;

const SessionId = z.string().min(1).max(200);

/** The body of `POST /jobs`. `JOB_RESULTS` has what each kind gives. */
export const JobRequest = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('inspect'), session_id: SessionId }),
  z.object({
    kind: z.literal('changes'),
    session_id: SessionId,
    /** A file or folder, from the repository's root. */
    path: z.string().min(1).max(4096).nullish(),
    /** Into the diff, in characters. */
    offset: z.int().min(0).default(0),
  }),
  z.object({
    kind: z.literal('merge'),
    /** All on one machine. */
    session_ids: z.array(SessionId).min(1).max(MAX_MERGED_AT_ONCE),
    into: GitName.nullish(),
    dry_run: z.boolean().default(false),
  }),
  z.object({ kind: z.literal('publish'), session_id: SessionId, remote: GitName.nullish() }),
  z.object({
    kind: z.literal('discard'),
    session_id: SessionId,
    /** For a session that no longer exists: the runner whose `list` has it. Not for agents. */
    runner_id: z.string().nullish(),
    /** Leave it, with a `conflict`, unless all its work is merged. */
    only_if_merged: z.boolean().default(false),
  }),
  /** Not for agents. */
  z.object({ kind: z.literal('list'), runner_id: z.string() }),
]);
export type JobRequest = z.output<typeof JobRequest>;
export type JobKind = JobRequest['kind'];

/** What `POST /jobs` and `GET /jobs/{id}` answer, as `job`. Both take `?wait=SECONDS`, and answer once it has ended. */
export const Job = z.object({
  job_id: z.string(),
  request: JobRequest,
  status: z.enum(['pending', 'running', 'completed', 'failed']),
  /** Of the runner that does it. */
  hostname: z.string(),
  activity: orNull(z.string()),
  /** A merge that is running or has failed has the rows that were settled by then. */
  result: orNull(JsonObject),
  error: orNull(CoordinatorError),
});
export type Job = z.output<typeof Job>;

/** What a runner is told of a session. Of one that was deleted only the id is known. */
export const JobSession = z.object({
  session_id: z.string(),
  project_dir: z.string().nullish(),
  worktree: Worktree.nullish(),
  worktree_plan: WorktreePlan.nullish(),
  /** It has a run that is queued or active. */
  is_busy: z.boolean().optional(),
  title: z.string().nullish(),
  reference: z.string().nullish(),
  /** The beginning of its first prompt, for a commit's subject if it has no title. */
  task: z.string().nullish(),
});
export type JobSession = z.output<typeof JobSession>;

/** A job as a runner's poll hands it over. */
export const ClaimedJob = z.object({
  job_id: z.string(),
  request: JobRequest,
  /** In the request's order. */
  sessions: z.array(JobSession),
  /** Set if an agent asks, which may do no more this way than its policy allows. */
  caller: AncestorRights.nullish(),
});
export type ClaimedJob = z.output<typeof ClaimedJob>;

/**
 * The body of `POST /runner/jobs/{id}`, beside the runner's identity. A field that is left out keeps its value.
 * A runner begins a job only once its first `running` has been acknowledged. Sending a report twice is harmless.
 */
export const JobReport = z.object({
  status: z.enum(['running', 'completed', 'failed']),
  activity: z.string().max(500).nullish(),
  result: ShallowObject.nullish(),
  error: CoordinatorError.nullish(),
  /** The new state of the worktrees that the job has changed. */
  worktrees: z.array(z.object({ session_id: z.string(), worktree: Worktree })).nullish(),
});
export type JobReport = z.output<typeof JobReport>;
