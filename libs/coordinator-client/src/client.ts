import type { Principal } from '@quarterdeck/auth';
import {
  AgentRequest,
  Blueprint,
  CallerIdentity,
  Job,
  type JobRequest,
  type RequestAnswer,
  Run,
  RunAccepted,
  Runner,
  type RunRequest,
  Session,
  SessionAttention,
  SessionEvent,
  SessionResult,
  type SessionStatus,
  type SessionWait,
} from '@quarterdeck/coordinator-protocol';
import type { HttpRequest } from '@quarterdeck/http';
import * as z from 'zod';
import { CoordinatorConnection, type ConnectionOptions } from './connection.js';
import { replyStatusOf } from './reply-error.js';

export type CoordinatorClientOptions = ConnectionOptions;

export interface PageQuery {
  limit: number;
  offset: number;
}

export interface SessionFilter {
  status?: SessionStatus;
  agent_name?: string;
  parent_session_id?: string;
  descendants_of?: string;
  /** Exact, or a prefix with a trailing `*`. It needs API level 5, as does `merged_since`. */
  reference?: string;
  merged_since?: string;
}

const Blueprints = z.array(Blueprint);
const Sessions = z.object({ sessions: z.array(Session) });
const OneSession = z.object({ session: Session });
const OneRequest = z.object({ request: AgentRequest });
const OneJob = z.object({ job: Job });
const Runs = z.object({ runs: z.array(Run) });
const Events = z.object({ events: z.array(SessionEvent) });
/** A page of large rows is shorter than its limit, and `next_offset` says where the next one starts. */
const PAGE = { total_count: z.int(), next_offset: z.int().optional() };
const SessionsPage = Sessions.extend(PAGE);
const EventsPage = Events.extend(PAGE);
const Stopped = z.object({ stopped_session_ids: z.array(z.string()).default([]) });
const Runners = z.object({ runners: z.array(Runner) });
const Done = z.object({ ok: z.literal(true) });

/** The coordinator's client routes. What does not exist is `undefined`; any other failure is an AppError. */
export class CoordinatorClient {
  readonly connection: CoordinatorConnection;

  constructor(target: CoordinatorClientOptions | CoordinatorConnection) {
    this.connection = target instanceof CoordinatorConnection ? target : new CoordinatorConnection(target);
  }

  get address(): string {
    return this.connection.address;
  }

  /** Acts as a run's session, over the same sockets. Close only the original. */
  withRunToken(token: string): CoordinatorClient {
    return new CoordinatorClient(this.connection.withRunToken(token));
  }

  /** Acts with a user's rights. Our own credentials need `admin` for that. Close only the original. */
  onBehalfOf(user: Principal): CoordinatorClient {
    return new CoordinatorClient(this.connection.onBehalfOf(user));
  }

  /** The runs that it starts join this trace. Close only the original. */
  inTrace(traceparent: string): CoordinatorClient {
    return new CoordinatorClient(this.connection.inTrace(traceparent));
  }

  /** Whether the coordinator is Quarterdeck's, and so has our additions to the API. */
  isOurs(signal?: AbortSignal): Promise<boolean> {
    return this.connection.isOurs(signal);
  }

  /** Its level of Quarterdeck's API, or 0 for any other coordinator. */
  apiLevel(signal?: AbortSignal): Promise<number> {
    return this.connection.apiLevel(signal);
  }

  health(signal?: AbortSignal): Promise<string> {
    return this.connection.health(signal);
  }

  /** Lists the blueprints that have all the tags, inactive ones included. */
  listBlueprints(tags: readonly string[], signal?: AbortSignal): Promise<Blueprint[]> {
    return this.connection.call(Blueprints, {
      path: '/agents',
      query: { tags: tags.join(',') || undefined },
      signal,
    });
  }

  getBlueprint(name: string, signal?: AbortSignal): Promise<Blueprint | undefined> {
    return this.connection.find(Blueprint, name, (id) => ({ path: `/agents/${id}`, signal }));
  }

  /** A request with an idempotency key is sent again after a lost reply, so give a key only to our own coordinator. */
  createRun(request: RunRequest, signal?: AbortSignal): Promise<RunAccepted> {
    const idempotent = Boolean(request.idempotency_key);
    return this.connection.call(RunAccepted, {
      method: 'POST',
      path: '/runs',
      json: request,
      idempotent,
      signal,
    });
  }

  getRun(runId: string, signal?: AbortSignal): Promise<Run | undefined> {
    return this.connection.find(Run, runId, (id) => ({ path: `/runs/${id}`, signal }));
  }

  /** Lists runs, oldest first. A coordinator may leave out runs that ended before its last start, and ignore the filter. */
  async listRuns({ sessionId }: { sessionId?: string }, signal?: AbortSignal): Promise<Run[]> {
    const query = { session_id: sessionId };
    const { runs } = await this.connection.call(Runs, { path: '/runs', query, signal });
    return runs
      .filter((run) => sessionId === undefined || run.session_id === sessionId)
      .sort((a, b) => Date.parse(a.created_at) - Date.parse(b.created_at));
  }

  /** Lists sessions, newest first. */
  async listSessions(signal?: AbortSignal): Promise<Session[]> {
    return (await this.connection.call(Sessions, { path: '/sessions', signal })).sessions;
  }

  async getSession(
    sessionId: string,
    signal?: AbortSignal,
    query?: { task: true },
  ): Promise<Session | undefined> {
    const request = (id: string): HttpRequest => ({ path: `/sessions/${id}`, query, signal });
    return (await this.connection.find(OneSession, sessionId, request))?.session;
  }

  /** The newest result, whichever turn gave it. There is none unless the session is `finished` or `idle`. */
  async getResult(sessionId: string, signal?: AbortSignal): Promise<SessionResult | undefined> {
    try {
      return await this.connection.find(SessionResult, sessionId, (id) => ({
        path: `/sessions/${id}/result`,
        signal,
      }));
    } catch (error) {
      if (replyStatusOf(error) === 400) return undefined;
      throw error;
    }
  }

  async listEvents(sessionId: string, signal?: AbortSignal): Promise<SessionEvent[] | undefined> {
    return (
      await this.connection.find(Events, sessionId, (id) => ({ path: `/sessions/${id}/events`, signal }))
    )?.events;
  }

  /** With `descendants`, which only our own coordinator knows, it gives the ids of all that it stopped. */
  async stopSession(
    sessionId: string,
    options: { descendants: boolean },
    signal?: AbortSignal,
  ): Promise<string[] | undefined> {
    const request = (id: string): HttpRequest => ({
      method: 'POST',
      path: `/sessions/${id}/stop`,
      json: options,
      idempotent: true,
      signal,
    });
    return (await this.connection.find(Stopped, sessionId, request))?.stopped_session_ids;
  }

  /** Returns false if the session was gone already. A `running` or `idle` session is a `conflict`. */
  async deleteSession(sessionId: string, signal?: AbortSignal): Promise<boolean> {
    const request = (id: string): HttpRequest => ({
      method: 'DELETE',
      path: `/sessions/${id}`,
      idempotent: true,
      signal,
    });
    return (await this.connection.find(Done, sessionId, request)) !== undefined;
  }

  async listRunners(signal?: AbortSignal): Promise<Runner[]> {
    return (await this.connection.call(Runners, { path: '/runners', signal })).runners;
  }

  // Only our own coordinator serves the rest.

  /** Whom the coordinator takes this client for. It needs API level 4. */
  caller(signal?: AbortSignal): Promise<CallerIdentity> {
    return this.connection.call(CallerIdentity, { path: '/caller', signal });
  }

  /** Answers as soon as the run is final or a request is open, or after `seconds` with the run as it is. */
  waitForRun(runId: string, seconds: number, signal?: AbortSignal): Promise<Run | undefined> {
    return this.connection.find(Run, runId, (id) => ({
      path: `/runs/${id}`,
      query: { wait: seconds },
      holdMs: seconds * 1000,
      signal,
    }));
  }

  /** Answers as soon as any or all have no active run or a request is open, or after the timeout. */
  async waitForSessions(wait: SessionWait, signal?: AbortSignal): Promise<Session[]> {
    const request = { path: '/sessions/wait', json: wait, holdMs: wait.timeout_seconds * 1000, signal };
    return (await this.connection.call(Sessions, { ...request, method: 'POST', idempotent: true })).sessions;
  }

  /** Reads a page of sessions, newest first. */
  pageSessions(
    query: SessionFilter & PageQuery,
    signal?: AbortSignal,
  ): Promise<z.output<typeof SessionsPage>> {
    return this.connection.call(SessionsPage, { path: '/sessions', query: { ...query }, signal });
  }

  /** What waits for a person. It needs API level 5. */
  attention(signal?: AbortSignal): Promise<SessionAttention> {
    return this.connection.call(SessionAttention, { path: '/attention', signal });
  }

  /** Reads a page of events, oldest first. */
  pageEvents(
    sessionId: string,
    { limit, offset }: PageQuery,
    signal?: AbortSignal,
  ): Promise<z.output<typeof EventsPage> | undefined> {
    return this.connection.find(EventsPage, sessionId, (id) => ({
      path: `/sessions/${id}/events`,
      query: { limit, offset },
      signal,
    }));
  }

  /** An agent's request, open or closed. It needs API level 2, as does answering. */
  async getRequest(requestId: string, signal?: AbortSignal): Promise<AgentRequest | undefined> {
    return (await this.connection.find(OneRequest, requestId, (id) => ({ path: `/requests/${id}`, signal })))
      ?.request;
  }

  /** Gives the request as it now is. One that is no longer open is a `conflict`. */
  async answerRequest(
    requestId: string,
    answer: RequestAnswer,
    signal?: AbortSignal,
  ): Promise<AgentRequest | undefined> {
    const request = (id: string): HttpRequest => ({
      method: 'POST',
      path: `/requests/${id}/answer`,
      json: answer,
      signal,
    });
    return (await this.connection.find(OneRequest, requestId, request))?.request;
  }

  /**
   * Queues a job, and answers as soon as it has ended, or after `waitSeconds` with the job as it is. It needs
   * API level 3. It is sent again after a lost reply: the coordinator joins a repeat to the job that is under way.
   */
  async createJob(
    request: z.input<typeof JobRequest>,
    waitSeconds: number,
    signal?: AbortSignal,
  ): Promise<Job> {
    const held = { query: { wait: waitSeconds }, holdMs: waitSeconds * 1000, signal };
    const post: HttpRequest = { method: 'POST', path: '/jobs', json: request, idempotent: true, ...held };
    return (await this.connection.call(OneJob, post)).job;
  }

  /** Waits in the same way. A job that has ended is kept only for a while. */
  async getJob(jobId: string, waitSeconds: number, signal?: AbortSignal): Promise<Job | undefined> {
    const held = { query: { wait: waitSeconds }, holdMs: waitSeconds * 1000, signal };
    return (await this.connection.find(OneJob, jobId, (id) => ({ path: `/jobs/${id}`, ...held })))?.job;
  }

  close(): Promise<void> {
    return this.connection.close();
  }
}
