import {
  HttpClient,
  type HttpRequest,
  type HttpResponse,
  isToolError,
  type Network,
  ToolError,
} from '@quarterdeck/mcp-core';
import * as z from 'zod';
import type { Credentials } from './credentials.js';
import { CHECK_ADDRESS, Refusal, toRefusal } from './refusal.js';
import { Blueprint } from './wire/blueprint.js';
import { SessionEvent } from './wire/event.js';
import { Run, RunAccepted, type RunRequest } from './wire/run.js';
import { Runner } from './wire/runner.js';
import { SessionResult } from './wire/report.js';
import { Session } from './wire/session.js';

export interface CoordinatorClientOptions {
  url: string | URL;
  timeoutMs: number;
  credentials?: Credentials;
  network?: Network;
}

const Health = z.object({ status: z.string() });
const Blueprints = z.array(Blueprint);
const Sessions = z.object({ sessions: z.array(Session) });
const OneSession = z.object({ session: Session });
const Runs = z.object({ runs: z.array(Run) });
const Events = z.object({ events: z.array(SessionEvent) });
const Runners = z.object({ runners: z.array(Runner) });
const Done = z.object({ ok: z.literal(true) });

const NO_CREDENTIALS =
  'Set AGENT_ORCHESTRATOR_TOKEN or the four AUTH0_ variables, or run `npx nx secrets orchestrator-mcp`.';

/** The coordinator's client routes. What does not exist is `undefined`; any other failure is a ToolError. */
export class CoordinatorClient {
  private readonly http: HttpClient;
  private readonly credentials: Credentials | undefined;

  constructor({ url, timeoutMs, credentials, network }: CoordinatorClientOptions) {
    this.credentials = credentials;
    this.http = new HttpClient({
      name: 'The coordinator',
      baseUrl: url,
      network,
      timeoutMs,
      unavailableHint: CHECK_ADDRESS,
    });
  }

  get address(): string {
    return this.http.address;
  }

  async health(signal?: AbortSignal): Promise<string> {
    return (await this.call(Health, { path: '/health', signal })).status;
  }

  /** Those that have all the tags, inactive ones included. */
  listBlueprints(tags: readonly string[], signal?: AbortSignal): Promise<Blueprint[]> {
    return this.call(Blueprints, { path: '/agents', query: { tags: tags.join(',') || undefined }, signal });
  }

  getBlueprint(name: string, signal?: AbortSignal): Promise<Blueprint | undefined> {
    return this.find(Blueprint, name, (id) => ({ path: `/agents/${id}`, signal }));
  }

  createRun(request: RunRequest, signal?: AbortSignal): Promise<RunAccepted> {
    return this.call(RunAccepted, { method: 'POST', path: '/runs', json: request, signal });
  }

  getRun(runId: string, signal?: AbortSignal): Promise<Run | undefined> {
    return this.find(Run, runId, (id) => ({ path: `/runs/${id}`, signal }));
  }

  /** Oldest first. A coordinator may leave out runs that ended before its last start, and ignore the filter. */
  async listRuns({ sessionId }: { sessionId?: string }, signal?: AbortSignal): Promise<Run[]> {
    const query = { session_id: sessionId };
    const { runs } = await this.call(Runs, { path: '/runs', query, signal });
    return runs
      .filter((run) => sessionId === undefined || run.session_id === sessionId)
      .sort((a, b) => Date.parse(a.created_at) - Date.parse(b.created_at));
  }

  /** Newest first. */
  async listSessions(signal?: AbortSignal): Promise<Session[]> {
    return (await this.call(Sessions, { path: '/sessions', signal })).sessions;
  }

  async getSession(sessionId: string, signal?: AbortSignal): Promise<Session | undefined> {
    return (await this.find(OneSession, sessionId, (id) => ({ path: `/sessions/${id}`, signal })))?.session;
  }

  /** The newest result, whichever turn gave it. There is none unless the session is `finished` or `idle`. */
  async getResult(sessionId: string, signal?: AbortSignal): Promise<SessionResult | undefined> {
    try {
      return await this.find(SessionResult, sessionId, (id) => ({ path: `/sessions/${id}/result`, signal }));
    } catch (error) {
      if (error instanceof Refusal && error.status === 400) return undefined;
      throw error;
    }
  }

  async listEvents(sessionId: string, signal?: AbortSignal): Promise<SessionEvent[] | undefined> {
    return (await this.find(Events, sessionId, (id) => ({ path: `/sessions/${id}/events`, signal })))?.events;
  }

  /** False if it was gone already. A `running` or `idle` session is a `conflict`. */
  async deleteSession(sessionId: string, signal?: AbortSignal): Promise<boolean> {
    const request = (id: string): HttpRequest => ({
      method: 'DELETE',
      path: `/sessions/${id}`,
      idempotent: true,
      signal,
    });
    return (await this.find(Done, sessionId, request)) !== undefined;
  }

  async listRunners(signal?: AbortSignal): Promise<Runner[]> {
    return (await this.call(Runners, { path: '/runners', signal })).runners;
  }

  async close(): Promise<void> {
    await Promise.all([this.http.close(), this.credentials?.close?.()]);
  }

  private async find<T>(
    schema: z.ZodType<T>,
    id: string,
    request: (encodedId: string) => HttpRequest,
  ): Promise<T | undefined> {
    // The coordinator decodes a path before routing it, so these would name another route.
    if (/^\.{0,2}$|\//.test(id)) return undefined;
    try {
      return await this.call(schema, request(encodeURIComponent(Buffer.from(id).toString())));
    } catch (error) {
      if (isToolError(error, 'not_found')) return undefined;
      throw error;
    }
  }

  private async call<T>(schema: z.ZodType<T>, request: HttpRequest): Promise<T> {
    const response = await this.send(request);
    if (response.status >= 300) throw toRefusal(response, this.credentials?.repair ?? NO_CREDENTIALS);
    const parsed = schema.safeParse(response.json());
    if (parsed.success) return parsed.data;
    const field = parsed.error.issues[0]?.path.join('.');
    const fault = field ? `an unexpected "${field}"` : 'something other than the expected JSON';
    throw new ToolError('upstream', `${this.address} answered ${request.path} with ${fault}.`, {
      hint: CHECK_ADDRESS,
      cause: parsed.error,
    });
  }

  private async send(request: HttpRequest, mayRenew = true): Promise<HttpResponse> {
    const token = await this.credentials?.token();
    const headers = token === undefined ? {} : { authorization: `Bearer ${token}` };
    const response = await this.http.request({ ...request, headers });
    const isRefused = response.status === 401 || response.status === 403;
    if (!isRefused || !mayRenew || token === undefined || !this.credentials?.discard) return response;
    // A request with a refused token was not acted on, so even a write may be sent again.
    this.credentials.discard(token);
    return this.send(request, false);
  }
}
