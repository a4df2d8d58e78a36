import { randomUUID } from 'node:crypto';
import { isAppError, type Logger, unlessAborted } from '@quarterdeck/base';
import type { CoordinatorRequest } from '@quarterdeck/coordinator-client';
import {
  AgentRequest,
  type NewRequest,
  PollReply,
  Registered,
  type Registration,
} from '@quarterdeck/coordinator-protocol';
import * as z from 'zod';
import type { CoordinatorConnections } from './connections.js';
import { sendFinalReport } from './final-report.js';
import type { Outbox } from './outbox.js';
import { hasStatus, isOutage, retryRequest, untilAnswered } from './retry.js';

const Anything = z.unknown();
const Binding = z.object({ session: z.object({ executor_session_id: z.string().nullish() }) });
const Awaited = z.object({ session: z.object({ awaited_session_ids: z.array(z.string()).optional() }) });
const RunState = z.object({ status: z.string() });
const Rest = z.object({ run_id: z.string().nullable() });
const RequestReply = z.object({ request: AgentRequest });
const DEREGISTER_TIMEOUT_MS = 2000;

/** A registered runner's side of the coordinator's routes. */
export class CoordinatorApi {
  private readonly instanceId = randomUUID();
  private renewal: Promise<void> | undefined;
  private isReplaced = false;
  private registered!: Registered;
  /** Whether the coordinator is Quarterdeck's, which takes a result with its report. */
  isOurs = false;

  constructor(
    private readonly coordinators: CoordinatorConnections,
    readonly registration: Registration,
    readonly outbox: Outbox,
    private readonly logger: Logger,
  ) {}

  get runnerId(): string {
    return this.registered.runner_id;
  }

  private get identity(): { runner_id: string; instance_id: string } {
    return { runner_id: this.runnerId, instance_id: this.instanceId };
  }

  /** It decides which routes the coordinator has. See `API_LEVEL`. */
  get level(): number {
    return this.registered.api_level ?? 1;
  }

  get heartbeatMs(): number {
    return this.registered.heartbeat_interval_seconds * 1000;
  }

  /** Registers. The previous runner's reports go first, since registering fails whatever runs it still has. */
  async start(signal: AbortSignal | undefined): Promise<void> {
    await this.outbox.flush((report) =>
      sendFinalReport(report, (path, json) =>
        this.coordinators.call(Anything, { method: 'POST', path, json, signal }),
      ),
    );
    await this.register(signal);
    // Deregister the previous runner: its id depended on its folder, and the coordinator
    // would keep its runs open for minutes.
    const previousId = this.outbox.recordRunner(this.runnerId, this.registration.hostname);
    if (previousId) await this.deregister(previousId);
  }

  private async register(signal: AbortSignal | undefined): Promise<void> {
    const json = { ...this.registration, instance_id: this.instanceId };
    const request = { method: 'POST', path: '/runner/register', json, signal } as const;
    this.registered = await this.coordinators.call(Registered, request);
    this.isOurs = await this.coordinators.isOurs();
  }

  async poll(signal: AbortSignal): Promise<PollReply> {
    const holdMs = this.registered.poll_timeout_seconds * 1000;
    try {
      const request = { path: '/runner/runs', query: this.identity, holdMs, signal };
      return (await this.call(PollReply.optional(), request)) ?? {};
    } catch (error) {
      if (!this.isOurs || !hasStatus(error, 409)) throw error;
      this.isReplaced = true;
      this.logger.error(
        "Another process has taken this runner's identity. Give each machine its own RUNNER_HOSTNAME.",
      );
      return { deregistered: true };
    }
  }

  async post(path: string, body: object, signal: AbortSignal): Promise<void> {
    await this.call(Anything, { method: 'POST', path, json: { ...this.identity, ...body }, signal });
  }

  /** The same for a body that is JSON already and needs no identity. */
  async postText(path: string, body: string, signal: AbortSignal): Promise<void> {
    const headers = { 'content-type': 'application/json' };
    await this.call(Anything, { method: 'POST', path, headers, body, signal });
  }

  /** Posts until the coordinator has taken it or refused it, through any outage. */
  deliver(path: string, body: object, signal: AbortSignal): Promise<void> {
    return untilAnswered(() => this.post(path, body, signal), { signal });
  }

  async storeRequest(runId: string, request: NewRequest, signal: AbortSignal): Promise<AgentRequest> {
    const path = `/runner/runs/${encodeURIComponent(runId)}/requests`;
    const json = { ...this.identity, ...request };
    return (await this.call(RequestReply, { method: 'POST', path, json, signal })).request;
  }

  /** The coordinator holds its reply for up to `wait` seconds while the request is open. */
  async readRequest(requestId: string, wait: number, signal: AbortSignal): Promise<AgentRequest> {
    const read = { path: `/requests/${requestId}`, query: { wait }, holdMs: wait * 1000, signal };
    return (await this.call(RequestReply, read)).request;
  }

  /** Whether the coordinator has closed or deleted the run. */
  async hasEnded(runId: string, signal: AbortSignal): Promise<boolean> {
    try {
      const { status } = await this.call(RunState, { path: `/runs/${encodeURIComponent(runId)}`, signal });
      return ['completed', 'failed', 'stopped'].includes(status);
    } catch (error) {
      return isAppError(error, 'not_found');
    }
  }

  /** The session's last turn, or null while a turn or a job is queued or under way. It needs API level 5. */
  async restingAfter(sessionId: string, signal: AbortSignal): Promise<string | null> {
    const path = `/runner/sessions/${encodeURIComponent(sessionId)}/rest`;
    return (await this.call(Rest, { path, query: this.identity, signal })).run_id;
  }

  /** The agent's own id of the session's conversation, if it has been bound. */
  async conversationOf(sessionId: string, signal: AbortSignal): Promise<string | null | undefined> {
    const request = { path: `/sessions/${encodeURIComponent(sessionId)}`, signal };
    const { session } = await retryRequest(() => this.call(Binding, request), {
      retryError: isOutage,
      signal,
    });
    return session.executor_session_id;
  }

  /** Whether a child's callback will give the session another turn. In doubt it will not. */
  awaitsCallback(sessionId: string, signal: AbortSignal): Promise<boolean> {
    return this.call(Awaited, { path: `/sessions/${encodeURIComponent(sessionId)}`, signal }).then(
      ({ session }) => Boolean(session.awaited_session_ids?.length),
      () => false,
    );
  }

  /** Deregisters, unless another process has taken this runner's id. */
  async stop(): Promise<void> {
    if (!this.isReplaced) await this.deregister(this.runnerId);
  }

  private async deregister(runnerId: string): Promise<void> {
    const path = `/runners/${encodeURIComponent(runnerId)}`;
    await this.coordinators
      .call(Anything, { method: 'DELETE', path, query: { self: true }, timeoutMs: DEREGISTER_TIMEOUT_MS })
      .catch((error: unknown) => this.logger.debug('The runner could not deregister', { error }));
  }

  /** A 401 means that the coordinator has forgotten this runner. If it is the token, registering fails too. */
  private async call<T>(schema: z.ZodType<T>, request: CoordinatorRequest): Promise<T> {
    try {
      return await this.coordinators.call(schema, request);
    } catch (error) {
      if (!hasStatus(error, 401)) throw error;
    }
    // Other requests share the renewal, so this one's signal must not end it.
    this.renewal ??= this.register(undefined)
      .then(() => this.logger.warn('Registered again, as the coordinator had forgotten this runner'))
      .finally(() => (this.renewal = undefined));
    await (request.signal ? unlessAborted(this.renewal, request.signal) : this.renewal);
    return this.coordinators.call(schema, request);
  }
}
