// The queries and bodies that only the coordinator reads. Those that a client shares are in the protocol.
import { splitAtCommas } from '@quarterdeck/base';
import {
  EVENTS_PAGE_SIZE,
  JobReport,
  NewRequest,
  OutsideMerge,
  RunProgress,
  RunReport,
  RunStatus,
  SessionSandbox,
  SessionStatus,
  WorktreeOpened,
} from '@quarterdeck/coordinator-protocol';
import * as z from 'zod';

/** @limit The rows in one page of runs, sessions or events. `next_offset` says where the next page starts. */
export const MAX_PAGE = 1000;
/** @limit How long `?wait=` holds a request to the coordinator. It then answers with the present state. */
const MAX_WAIT_SECONDS = 600;

const paging = (defaultLimit: number): { limit: z.ZodType<number>; offset: z.ZodType<number> } => ({
  limit: z.coerce
    .number()
    .int()
    .min(0)
    .default(defaultLimit)
    .transform((limit) => Math.min(limit, MAX_PAGE)),
  offset: z.coerce.number().int().min(0).default(0),
});

const Switch = z.stringbool().default(false);

const CommaList = z.string().transform(splitAtCommas);
export const AgentsQuery = z.object({ tags: CommaList.default([]) });
export const AgentQuery = z.object({ raw: Switch });
export const WaitQuery = z.object({
  wait: z.coerce
    .number()
    .min(0)
    .default(0)
    .transform((wait) => Math.min(wait, MAX_WAIT_SECONDS)),
});
export const RunQuery = WaitQuery.extend({ ignore_requests: Switch });
export const RunsQuery = z.object({
  status: RunStatus.optional(),
  session_id: z.string().optional(),
  ...paging(MAX_PAGE),
});
export const SessionsQuery = z.object({
  status: CommaList.pipe(z.array(SessionStatus).min(1)).optional(),
  agent_name: z.string().optional(),
  parent_session_id: z.string().optional(),
  descendants_of: z.string().optional(),
  reference: z.string().optional(),
  merged_since: z.iso.datetime({ offset: true }).optional(),
  ...paging(MAX_PAGE),
});
export const SessionQuery = z.object({ task: Switch });
export const EventsQuery = z.object(paging(EVENTS_PAGE_SIZE));
export const StopRequest = z.object({ descendants: z.boolean().default(false) });
export const StreamQuery = z.object({
  session_id: z.string().optional(),
  include_init: z.stringbool().default(true),
});

export const Identity = z.object({ runner_id: z.string(), instance_id: z.string().nullish() });
const Ids = z.array(z.string()).nullish();
export const Heartbeat = Identity.extend({ run_ids: Ids, job_ids: Ids });
export const Started = Identity.extend({ run_token: z.string().nullish() });
export const Progress = Identity.extend(RunProgress.shape);
export const Opened = Identity.extend(WorktreeOpened.shape);
export const Sandboxed = Identity.extend({ sandbox: SessionSandbox });
export const Merged = Identity.extend(OutsideMerge.shape);
export const JobNews = Identity.extend(JobReport.shape);
export const Asking = Identity.extend(NewRequest.shape);
export const Stopped = Identity.extend({ ...RunReport.shape, error: z.string().nullish() });
export const Failed = Stopped.extend({ error: z.string() });
export const Completed = Stopped.extend({ session_status: z.enum(['finished', 'idle']).nullish() });
export const ProcessEnd = Identity.extend({ status: z.string() });
export const Leave = z.object({ self: Switch });

const unlessNull = <T>(value: T | null | undefined): T | undefined => value ?? undefined;
const OptionalText = z.string().nullish().transform(unlessNull);
export const Binding = z.object({
  executor_session_id: z.string(),
  hostname: z.string(),
  executor_profile: z.string(),
  project_dir: OptionalText,
});
export const Metadata = z.object({
  last_resumed_at: z
    .string()
    .transform(Date.parse)
    .pipe(z.number('Expected an ISO 8601 time'))
    .nullish()
    .transform(unlessNull),
  project_dir: OptionalText,
  agent_name: OptionalText,
  executor_session_id: OptionalText,
  executor_profile: OptionalText,
  hostname: OptionalText,
});
