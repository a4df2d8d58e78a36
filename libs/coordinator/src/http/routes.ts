import type { Scope } from '@quarterdeck/auth';
import {
  EventBatch,
  EventRequest,
  JobRequest,
  Registration,
  RequestAnswer,
  RunRequest,
  SessionWait,
} from '@quarterdeck/coordinator-protocol';
import type * as z from 'zod';
import * as input from './inputs.js';

/** Who may use a route. Which sessions it then shows or changes is up to `access.ts`. */
interface Rule {
  /** Null lets in everybody who has a valid token. */
  scope: Scope | null;
  /** A run's token may use it. */
  agents?: true;
  /** So may the scope `runner`, for the part that a runner needs. */
  runners?: true;
}

export interface Route extends Rule {
  does: string;
  query?: z.ZodType;
  body?: z.ZodType;
}

const ANYBODY: Rule = { scope: null, agents: true };
const READ: Rule = { scope: 'orchestrator:read', agents: true };
const READ_OR_RUNNER: Rule = { ...READ, runners: true };
const READ_BY_PEOPLE: Rule = { scope: 'orchestrator:read' };
const WRITE: Rule = { scope: 'orchestrator:write', agents: true };
const ADMIN_OR_RUNNER: Rule = { scope: 'admin', runners: true };
const RUNNER: Rule = { scope: 'runner' };

/** The whole API. A handler can be added only for a route that is here, and reads its input by these schemas. */
const ROUTES = {
  'GET /health': { ...ANYBODY, does: 'Answers 503 while the database is silent, full or read-only.' },
  'GET /caller': { ...ANYBODY, does: "Gives the caller's name, owner and scopes." },
  'GET /sse/sessions': {
    ...READ_BY_PEOPLE,
    does: 'Streams the changes of all coordinators. Nothing is replayed.',
    query: input.StreamQuery,
  },
  'GET /agents': {
    ...READ,
    does: 'Lists the blueprints. A broken one has `problem`.',
    query: input.AgentsQuery,
  },
  'GET /agents/:name': {
    ...READ,
    does: 'Gives a blueprint; with `raw`, without its capabilities.',
    query: input.AgentQuery,
  },

  'POST /runs': {
    ...WRITE,
    does: 'Starts or resumes a session. A key that is reused for another request gets 409.',
    body: RunRequest,
  },
  'GET /runs': { ...READ, does: 'Lists the newest runs, oldest first.', query: input.RunsQuery },
  'GET /runs/:id': {
    ...READ_OR_RUNNER,
    does: 'Gives a run. `wait` holds until it is final or has a request.',
    query: input.RunQuery,
  },
  'POST /runs/:id/stop': { ...WRITE, does: 'Stops a run. It is safe to repeat.' },
  'GET /requests/:id': {
    ...READ_OR_RUNNER,
    does: "Gives an agent's request. `wait` holds while it is open.",
    query: input.WaitQuery,
  },
  'POST /requests/:id/answer': {
    ...WRITE,
    does: 'Answers a request. A second answer gets 409.',
    body: RequestAnswer,
  },
  'POST /jobs': {
    ...READ,
    does: 'Starts a job, or joins the same one under way. A merge, publish or discard needs `orchestrator:write`.',
    query: input.WaitQuery,
    body: JobRequest,
  },
  'GET /jobs/:id': { ...READ, does: 'Gives a job. `wait` holds until it has ended.', query: input.WaitQuery },

  'GET /attention': {
    ...READ_BY_PEOPLE,
    does: 'Lists open requests, and turns that failed or left unmerged work.',
  },
  'GET /sessions': {
    ...READ,
    does: 'Lists sessions, newest first. `status` may name several, with commas.',
    query: input.SessionsQuery,
  },
  'POST /sessions/wait': {
    ...READ,
    does: 'Waits for any or all sessions to come to rest, or for a request.',
    body: SessionWait,
  },
  'GET /sessions/:id': {
    ...READ_OR_RUNNER,
    does: 'Gives a session. `task` adds its first prompt.',
    query: input.SessionQuery,
  },
  'GET /sessions/:id/status': { ...READ, does: 'Gives its status, which may be `not_existent`.' },
  'GET /sessions/:id/result': { ...READ, does: "Gives its newest turn's result." },
  'GET /sessions/:id/events': { ...READ, does: 'Lists its events, oldest first.', query: input.EventsQuery },
  'GET /sessions/:id/affinity': {
    ...READ,
    does: 'Gives the machine, folder and profile that it is tied to.',
  },
  'POST /sessions/:id/stop': {
    ...WRITE,
    does: 'Stops a session. It is safe to repeat.',
    body: input.StopRequest,
  },
  'DELETE /sessions/:id': {
    ...WRITE,
    does: 'Deletes a session at rest. Its children move up to its parent.',
  },

  'GET /runners': {
    ...READ_BY_PEOPLE,
    does: "Lists the runners. Only an admin sees their executors' settings.",
  },
  'DELETE /runners/:id': {
    ...ADMIN_OR_RUNNER,
    does: 'Asks a runner to leave. A runner may only deregister, with `self`.',
    query: input.Leave,
  },

  'POST /runner/register': {
    ...RUNNER,
    does: "Registers a runner. With an `instance_id` it takes its predecessor's place at once.",
    body: Registration,
  },
  'POST /runner/heartbeat': {
    ...RUNNER,
    does: 'Shows that it lives. A run or job that its lists leave out is lost.',
    body: input.Heartbeat,
  },
  'GET /runner/runs': {
    ...RUNNER,
    does: 'Waits for a run, a job, a stop or a dismissal.',
    query: input.Identity,
  },
  'POST /runner/runs/:id/started': {
    ...RUNNER,
    does: 'Asks for permission to execute a claimed run.',
    body: input.Started,
  },
  'POST /runner/runs/:id/progress': {
    ...RUNNER,
    does: 'Replaces the usage and warnings so far. What is left out stays.',
    body: input.Progress,
  },
  'POST /runner/runs/:id/worktree': {
    ...RUNNER,
    does: "Stores the session's worktree, and ties the session to this machine.",
    body: input.Opened,
  },
  'POST /runner/runs/:id/sandbox': {
    ...RUNNER,
    does: 'Stores the sandbox, which then binds later turns and descendants.',
    body: input.Sandboxed,
  },
  'POST /runner/runs/:id/requests': {
    ...RUNNER,
    does: "Stores an agent's request once. It may come back closed already.",
    body: input.Asking,
  },
  'POST /runner/runs/:id/completed': {
    ...RUNNER,
    does: 'Ends a run with its result. A contrary report gets 409.',
    body: input.Completed,
  },
  'POST /runner/runs/:id/failed': { ...RUNNER, does: 'Ends a run with its error.', body: input.Failed },
  'POST /runner/runs/:id/stopped': { ...RUNNER, does: 'Confirms a stop.', body: input.Stopped },
  'POST /runner/requests/:id/cancel': {
    ...RUNNER,
    does: 'Withdraws a request. It is safe to repeat.',
    body: input.Identity,
  },
  'POST /runner/jobs/:id': {
    ...RUNNER,
    does: 'Reports on a job. The first `running` asks for permission to begin.',
    body: input.JobNews,
  },
  'POST /runner/sessions/:id/status': {
    ...RUNNER,
    does: 'Reports a process that ended between turns.',
    body: input.ProcessEnd,
  },
  'GET /runner/sessions/:id/rest': {
    ...RUNNER,
    does: 'Gives the last turn, or null while a turn or a job may change the worktree.',
    query: input.Identity,
  },
  'POST /runner/sessions/:id/merged': {
    ...RUNNER,
    does: 'Records a merge made with git, if the session has rested since that turn.',
    body: input.Merged,
  },
  'POST /sessions/:id/bind': {
    ...RUNNER,
    does: 'Notes where the conversation is kept.',
    body: input.Binding,
  },
  'PATCH /sessions/:id/metadata': { ...RUNNER, does: 'Changes what `bind` noted.', body: input.Metadata },
  'POST /sessions/:id/events': {
    ...RUNNER,
    does: 'Adds an event, once for each `event_key`.',
    body: EventRequest,
  },
  'POST /sessions/:id/events/batch': {
    ...RUNNER,
    does: 'Adds events in order, all or none.',
    body: EventBatch,
  },
} satisfies Record<string, Route>;

/** Each route with the exact types of its schemas. */
export type Routes = typeof ROUTES;

export const ROUTE_RULES: Readonly<Record<string, Route>> = ROUTES;
