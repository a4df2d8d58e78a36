import { randomUUID } from 'node:crypto';
import { isAppError, type Logger } from '@quarterdeck/base';
import { type CoordinatorRequest, replyStatusOf } from '@quarterdeck/coordinator-client';
import { PollAnswer, Registered, type Registration } from '@quarterdeck/coordinator-protocol';
import * as z from 'zod';
import { type Coordinators, isOutage, persist } from './coordinators.js';
import type { Outbox } from './outbox.js';

const Anything = z.unknown();
const Binding = z.object({ session: z.object({ executor_session_id: z.string().nullish() }) });
const RunState = z.object({ status: z.string() });
const LEAVE_TIMEOUT_MS = 2000;
/** A request that always meets a 500 would otherwise hold its run for ever. */
const MAX_SERVER_ERRORS = 20;

export const hasStatus = (error: unknown, ...statuses: number[]): boolean =>
  statuses.includes(replyStatusOf(error) ?? 0);

/** A registered runner's side of the coordinator's routes. */
export class Link {
  private readonly instanceId = randomUUID();
  private renewal: Promise<void> | undefined;
  private isReplaced = false;
  private terms!: Registered;
  /** Whether the coordinator is Quarterdeck's, which takes a result with its report. */
  isOurs = false;

  constructor(
    private readonly coordinators: Coordinators,
    readonly registration: Registration,
    readonly outbox: Outbox,
    private readonly logger: Logger,
  ) {}

  get runnerId(): string {
    return this.terms.runner_id;
  }

  private get identity(): { runner_id: string; instance_id: string } {
    return { runner_id: this.runnerId, instance_id: this.instanceId };
  }

  get heartbeatMs(): number {
    return this.terms.heartbeat_interval_seconds * 1000;
  }

  /** A predecessor's reports go first, since registering fails whatever runs it still has. */
  async arrive(signal: AbortSignal | undefined): Promise<void> {
    await this.outbox.flush((letter) =>
      this.coordinators.call(Anything, { ...letter, method: 'POST', signal }),
    );
    await this.register(signal);
    // One that was started in another folder had another id, and its runs would seem alive for minutes.
    const predecessor = this.outbox.succeed(this.runnerId, this.registration.hostname);
    if (predecessor) await this.signOff(predecessor);
  }

  private async register(signal: AbortSignal | undefined): Promise<void> {
    const json = { ...this.registration, instance_id: this.instanceId };
    const request = { method: 'POST', path: '/runner/register', json, signal } as const;
    this.terms = await this.coordinators.call(Registered, request);
    this.isOurs = await this.coordinators.isOurs();
  }

  async poll(signal: AbortSignal): Promise<PollAnswer> {
    const holdMs = this.terms.poll_timeout_seconds * 1000;
    try {
      const request = { path: '/runner/runs', query: this.identity, holdMs, signal };
      return (await this.call(PollAnswer.optional(), request)) ?? {};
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

  /** Posts until the coordinator has taken it or refused it, through any outage. */
  deliver(path: string, body: object, signal: AbortSignal): Promise<void> {
    let serverErrors = 0;
    const mayPass = (error: unknown): boolean =>
      hasStatus(error, 500)
        ? ++serverErrors < MAX_SERVER_ERRORS
        : isOutage(error) || isAppError(error, 'authentication');
    return persist(() => this.post(path, body, signal), mayPass, signal);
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

  /** The agent's own id of the session's conversation, if it has been bound. */
  async conversationOf(sessionId: string, signal: AbortSignal): Promise<string | null | undefined> {
    const request = { path: `/sessions/${encodeURIComponent(sessionId)}`, signal };
    const { session } = await persist(() => this.call(Binding, request), isOutage, signal);
    return session.executor_session_id;
  }

  async leave(): Promise<void> {
    if (!this.isReplaced) await this.signOff(this.runnerId);
  }

  private async signOff(runnerId: string): Promise<void> {
    const path = `/runners/${encodeURIComponent(runnerId)}`;
    await this.coordinators
      .call(Anything, { method: 'DELETE', path, query: { self: true }, timeoutMs: LEAVE_TIMEOUT_MS })
      .catch((error: unknown) => this.logger.debug('The runner could not sign off', { error }));
  }

  /** A 401 means that the coordinator has forgotten this runner. If it is the token, registering fails too. */
  private async call<T>(schema: z.ZodType<T>, request: CoordinatorRequest): Promise<T> {
    try {
      return await this.coordinators.call(schema, request);
    } catch (error) {
      if (!hasStatus(error, 401)) throw error;
    }
    await (this.renewal ??= this.register(request.signal)
      .then(() => this.logger.warn('Registered again, as the coordinator had forgotten this runner'))
      .finally(() => (this.renewal = undefined)));
    return this.coordinators.call(schema, request);
  }
}
