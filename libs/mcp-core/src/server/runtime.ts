import { randomUUID } from 'node:crypto';
import { accessController, OPERATOR, type Principal } from '@quarterdeck/auth';
import {
  AppError,
  type Deadline,
  linkedController,
  type ServiceContext,
  toAppError,
  waitAtMost,
  withTimeLimit,
} from '@quarterdeck/base';
import { Tracer } from '@quarterdeck/tracing';
import type { Tool, ToolContext } from '../tools/define-tool.js';
import { parseArguments } from '../tools/input.js';
import { failed, type Outcome } from '../tools/outcome.js';
import { type Reply, toReply } from '../tools/reply.js';
import {
  type Attention,
  ATTENTION_URI,
  attentionError,
  attentionFingerprint,
  attentionTool,
  toAttentionReply,
} from './attention.js';
import { audit, type CallRecord } from './audit.js';
import { interruption, limitsOf } from './call-limits.js';
import { Catalogue } from './catalogue.js';
import type { ServerDefinition } from './definition.js';
import { Prompts } from './prompts.js';
import { type Resource, Resources } from './resources.js';
import { Subscriptions } from './subscriptions.js';
import type { CallOptions, ToolRunner } from './tool-runner.js';
import { Views } from './views.js';

type AnyOutcome = Outcome<Record<string, unknown>>;

/** Lets a client's first requests go ahead. */
const IDLE_AFTER_MS = 100;

interface ToolCall<Services> extends CallOptions {
  tool: Tool<Services>;
  /** The tool whose rights apply, if that is another. */
  allowedAs?: Tool<Services>;
  /** Replaces an error before the caller is told. */
  recast?: (error: AppError) => AppError;
  given: unknown;
  requestId: string;
  startedAt: number;
}

/** Runs a server's tools. Stdio, HTTP and the terminal are three ways into this one class. */
export class Runtime<Services> implements ToolRunner {
  readonly catalogue: Catalogue<Services>;
  readonly prompts: Prompts;
  readonly resources: Resources;
  readonly subscriptions: Subscriptions;
  readonly views: Views<Services>;
  /** Told of every finished call. */
  readonly observers = new Set<(record: CallRecord) => void>();
  private readonly shutdown = linkedController().controller;
  private readonly running = new Set<Promise<unknown>>();
  private readonly changes = new Set<Promise<unknown>>();
  private opened: Promise<Services> | undefined;
  private closing: Promise<void> | undefined;

  constructor(
    readonly definition: ServerDefinition<Services>,
    readonly context: ServiceContext,
    readonly tracer = new Tracer(context, definition.name),
  ) {
    this.catalogue = new Catalogue(definition, context.settings);
    this.views = new Views(definition, this.catalogue);
    this.prompts = new Prompts(definition.prompts ?? [], this);
    const { resources = [], attention } = definition;
    this.resources = new Resources(attention ? [...resources, this.resourceOf(attention)] : resources, this);
    this.subscriptions = new Subscriptions(this.resources);
    if (definition.whenIdle) setTimeout(() => this.runIfIdle(), IDLE_AFTER_MS).unref();
  }

  /** Built at first use, so that a server with missing settings still starts. */
  services(): Promise<Services> {
    const open = async (): Promise<Services> => {
      if (this.context.settings.problem) throw this.context.settings.problem;
      return this.definition.createServices(this.context);
    };
    return (this.opened ??= open().catch((error: unknown) => {
      this.opened = undefined;
      throw error;
    }));
  }

  allows(name: string, principal: Principal): boolean {
    return this.catalogue.allows(name, principal);
  }

  async call(name: string, given: unknown, options: CallOptions): Promise<Reply> {
    const tool = this.catalogue.find(name);
    return toReply(await this.run(callOf(tool, given, options)), this.context.redactor);
  }

  /** Gives running calls `graceMs` to answer, cancels the rest, and waits for changes that must finish. */
  close(graceMs = 0): Promise<void> {
    return (this.closing ??= Promise.resolve().then(async () => {
      this.subscriptions.close();
      await waitAtMost(Promise.allSettled(this.running), graceMs);
      this.shutdown.abort(shuttingDown());
      while (this.changes.size > 0) await Promise.allSettled(this.changes);
      await waitAtMost(Promise.allSettled(this.running), 200);
      await this.opened?.then(
        (services) => this.definition.closeServices?.(services),
        () => undefined,
      );
      await this.tracer.close();
      await this.context.logger.flush();
    }));
  }

  private resourceOf(attention: Attention<Services>): Resource {
    const tool = attentionTool(attention);
    return {
      uri: ATTENTION_URI,
      name: tool.name,
      description: tool.description,
      tool: attention.tool,
      fingerprint: attentionFingerprint,
      readJson: async (given, options) => {
        const call: ToolCall<Services> = {
          ...callOf(tool, given, options),
          allowedAs: this.catalogue.find(attention.tool),
          recast: (error) => attentionError(error, this.definition.settings, this.context.settings),
        };
        return toAttentionReply(await this.run(call), this.context.redactor);
      },
    };
  }

  private runIfIdle(): void {
    if (this.opened ?? this.closing) return;
    // Faulty settings are reported at the first call.
    this.services()
      .then((services) => this.definition.whenIdle?.(services))
      .catch(() => undefined);
  }

  /** The path of every call: authorise, validate, limit time, and at its end audit and measure. */
  private async run(call: ToolCall<Services>): Promise<AnyOutcome> {
    const { tool } = call;
    let input: Record<string, unknown>;
    try {
      this.authorise(call);
      input = parseArguments(tool, call.given);
    } catch (error) {
      return this.record(call, this.explain(call, error, call.signal));
    }
    const { deadline, ...limit } = limitsOf(tool, input);
    const access = accessController(call.principal, 'call');
    // An interrupted caller is answered at once, but the record waits for what the handler really did.
    return withTimeLimit(
      { ...limit, signal: [call.signal, this.shutdown.signal, access.controller.signal] },
      (signal) =>
        track(
          this.running,
          this.handle(call, input, signal, deadline)
            .catch((error: unknown) => this.explain(call, error, signal))
            .then((outcome) => this.record(call, outcome)),
        ),
    )
      .catch((reason: unknown) => failed<Record<string, unknown>>(interruption(tool, reason)))
      .finally(access.release);
  }

  private authorise({ tool, allowedAs = tool, principal, signal }: ToolCall<Services>): void {
    signal?.throwIfAborted();
    const refusal = this.closing ? shuttingDown() : this.catalogue.refusalOf(allowedAs, principal);
    if (refusal) throw refusal;
  }

  private async handle(
    { tool, principal, header = () => undefined, progress, traceparent }: ToolCall<Services>,
    input: Record<string, unknown>,
    signal: AbortSignal,
    deadline: Deadline,
  ): Promise<AnyOutcome> {
    const context: ToolContext<Services> = {
      services: await this.services(),
      principal,
      signal,
      deadline,
      header,
      traceparent,
      progress: (update) =>
        progress?.({ ...update, message: this.context.redactor.mask(update.message, { byShape: true }) }),
      uninterrupted: async (work) => {
        // A change that has not begun is still cancelled.
        signal.throwIfAborted();
        return track(this.changes, work(new AbortController().signal));
      },
    };
    signal.throwIfAborted();
    const outcome = await tool.handler(input, context);
    return { ...outcome, data: outcome.data && tool.output.parse(outcome.data) };
  }

  private explain(
    { tool, requestId, recast }: ToolCall<Services>,
    error: unknown,
    signal?: AbortSignal,
  ): AnyOutcome {
    const explained = signal?.aborted ? interruption(tool, signal.reason) : toAppError(error);
    if (explained) return failed(recast?.(explained) ?? explained);
    this.context.logger.error('tool crashed', { request_id: requestId, tool: tool.name, error });
    return failed(
      new AppError('internal', `${tool.name} failed unexpectedly.`, {
        hint: `Report it with the server's log lines for request ${requestId}.`,
      }),
    );
  }

  private record(call: ToolCall<Services>, outcome: AnyOutcome): AnyOutcome {
    const record: CallRecord = {
      request_id: call.requestId,
      caller: call.principal.name,
      via: call.principal.via,
      tool: call.tool.name,
      status: outcome.status,
      code: outcome.error?.code,
      cancelled: call.signal?.aborted || undefined,
      duration_ms: performance.now() - call.startedAt,
    };
    const isPrivate = this.definition.hasOwners === true && call.principal.owner !== OPERATOR;
    audit(this.context, record, { tool: call.tool, given: call.given, isPrivate });
    for (const measure of this.observers) measure(record);
    return outcome;
  }
}

/** Keeps work in the set until it has settled. */
function track<T>(set: Set<Promise<unknown>>, work: Promise<T>): Promise<T> {
  const tracked = work.finally(() => set.delete(tracked));
  set.add(tracked);
  return tracked;
}

function callOf<Services>(tool: Tool<Services>, given: unknown, options: CallOptions): ToolCall<Services> {
  return { ...options, tool, given, requestId: requestIdOf(options), startedAt: performance.now() };
}

function requestIdOf({ requestId, header }: CallOptions): string {
  const offered = typeof requestId === 'string' ? requestId : header?.('x-request-id');
  return /^[\w.-]{1,64}$/.exec(offered ?? '')?.[0] ?? randomUUID();
}

function shuttingDown(): AppError {
  return new AppError('unavailable', 'The server is shutting down.', {
    hint: 'Try again once it is back.',
  });
}
