import { randomUUID } from 'node:crypto';
import { isToolError, ToolError } from '../errors.js';
import type { TextSink } from '../logger.js';
import type { Settings } from '../settings/settings.js';
import type { Progress, Tool, ToolContext } from '../tools/define-tool.js';
import { parseArguments } from '../tools/input.js';
import { failed, type Outcome } from '../tools/outcome.js';
import { type Reply, toReply } from '../tools/reply.js';
import { linkedController, waitAtMost } from '../waiting.js';
import { auditedArguments } from './audit.js';
import { Catalogue } from './catalogue.js';
import { createContext } from './context.js';
import type { ServerDefinition, ServiceContext } from './definition.js';
import { Resources } from './resources.js';
import { Subscriptions } from './subscriptions.js';

export interface CallOptions {
  signal?: AbortSignal;
  header?: (name: string) => string | undefined;
  progress?: (update: Progress) => void;
  /** For the log. It outranks the X-Request-ID header. */
  requestId?: unknown;
}

export interface CallRecord {
  tool: string;
  status: Outcome<unknown>['status'];
  seconds: number;
}

type AnyOutcome = Outcome<Record<string, unknown>>;

const DEFAULT_LIMIT_SECONDS = 45;
/** Between a wait's deadline and the time limit, for the last readings and the reply. */
const REPLY_SECONDS = 5;
const MAY_HAVE_CHANGED =
  'A change that had begun may still complete: read the current state before you repeat it.';

/** Runs a server's tools. Stdio, HTTP and the terminal are three ways into this one class. */
export class Runtime<Services> {
  readonly context: ServiceContext;
  readonly catalogue: Catalogue<Services>;
  readonly resources: Resources<Services> = new Resources(this);
  readonly subscriptions = new Subscriptions(this.resources);
  /** Told of every finished call. */
  readonly observers = new Set<(record: CallRecord) => void>();
  private readonly calls = new Map<Promise<unknown>, AbortController>();
  private readonly changes = new Set<Promise<unknown>>();
  private opened: Promise<Services> | undefined;
  private closing: Promise<void> | undefined;

  constructor(
    readonly definition: ServerDefinition<Services>,
    settings: Settings,
    /** Where to log. Inside a larger program, pass its context to share its log and its secrets. */
    log: TextSink | ServiceContext,
  ) {
    this.context = 'logger' in log ? { ...log, settings } : createContext(settings, log);
    this.catalogue = new Catalogue(definition.tools, settings);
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

  /** Rejects only for a tool that does not exist. Every other failure is a reply. */
  async call(name: string, given: unknown, options: CallOptions = {}): Promise<Reply> {
    const tool = this.catalogue.find(name);
    const { controller, release } = linkedController(options.signal);
    const work = this.attempt(tool, given, options, controller).finally(() => this.calls.delete(work));
    this.calls.set(work, controller);
    // The caller is answered at once, even if the handler is slow to notice or has a change to finish.
    const interrupted = new Promise<AnyOutcome>((resolve) => {
      controller.signal.addEventListener('abort', () =>
        resolve(failed(interruption(tool, controller.signal))),
      );
    });
    try {
      return toReply(await Promise.race([work, interrupted]), this.context.redactor);
    } finally {
      release();
    }
  }

  /** Gives running calls `graceMs` to answer, cancels the rest, and waits for changes that must finish. */
  close(graceMs = 0): Promise<void> {
    const allCalls = (): Promise<unknown> => Promise.allSettled(this.calls.keys());
    return (this.closing ??= Promise.resolve().then(async () => {
      this.subscriptions.close();
      await waitAtMost(allCalls(), graceMs);
      for (const controller of this.calls.values()) controller.abort(shuttingDown());
      while (this.changes.size > 0) await Promise.allSettled(this.changes);
      await waitAtMost(allCalls(), 200);
      await this.opened?.then(
        (services) => this.definition.closeServices?.(services),
        () => undefined,
      );
      await this.context.logger.flush();
    }));
  }

  private async attempt(
    tool: Tool<Services>,
    given: unknown,
    options: CallOptions,
    controller: AbortController,
  ): Promise<AnyOutcome> {
    const { logger, redactor } = this.context;
    const started = performance.now();
    const offered =
      typeof options.requestId === 'string' ? options.requestId : options.header?.('x-request-id');
    const request_id = /^[\w.-]{1,64}$/.exec(offered ?? '')?.[0] ?? randomUUID();
    const outcome = await this.execute(tool, given, options, controller).catch(
      (error: unknown): AnyOutcome => {
        if (controller.signal.aborted) return failed(interruption(tool, controller.signal));
        if (isToolError(error)) return failed(error);
        logger.error('tool crashed', { request_id, tool: tool.name, error });
        return failed(
          new ToolError('internal', `${tool.name} failed unexpectedly.`, {
            hint: `Report it with the server's log lines for request ${request_id}.`,
          }),
        );
      },
    );

    const ms = performance.now() - started;
    const facts = {
      request_id,
      tool: tool.name,
      status: outcome.status,
      code: outcome.error?.code,
      cancelled: options.signal?.aborted || undefined,
      duration_ms: Math.round(ms),
    };
    if (tool.annotations.readOnlyHint) logger.debug('call', facts);
    else logger.notice('audit', { ...facts, arguments: auditedArguments(given, redactor) });
    for (const observe of this.observers)
      observe({ tool: tool.name, status: outcome.status, seconds: ms / 1000 });
    return outcome;
  }

  private async execute(
    tool: Tool<Services>,
    given: unknown,
    { header = () => undefined, progress }: CallOptions,
    controller: AbortController,
  ): Promise<AnyOutcome> {
    const refusal = this.closing ? shuttingDown() : this.catalogue.refusalOf(tool);
    if (refusal) throw refusal;
    const input = parseArguments(tool, given);
    const usualSeconds = (tool.timeLimitSeconds ?? DEFAULT_LIMIT_SECONDS) - 0.5;
    const waitSeconds =
      typeof input.timeout_seconds === 'number'
        ? input.timeout_seconds
        : Math.max(usualSeconds - REPLY_SECONDS, usualSeconds / 2);
    const asked = typeof input.timeout_seconds === 'number' ? waitSeconds + REPLY_SECONDS : 0;
    const limitSeconds = Math.max(usualSeconds, asked);
    const deadline = Date.now() + waitSeconds * 1000;
    const timer = setTimeout(() => controller.abort(outOfTime(tool, limitSeconds)), limitSeconds * 1000);
    try {
      const context: ToolContext<Services> = {
        services: await this.services(),
        signal: controller.signal,
        deadline,
        header,
        progress: (update) => progress?.({ ...update, message: this.context.redactor.clean(update.message) }),
        uninterrupted: async (work) => {
          // What has not begun is still cancelled.
          controller.signal.throwIfAborted();
          const change = work(new AbortController().signal).finally(() => this.changes.delete(change));
          this.changes.add(change);
          return change;
        },
      };
      controller.signal.throwIfAborted();
      const outcome = await tool.handler(input, context);
      return { ...outcome, data: outcome.data && tool.output.parse(outcome.data) };
    } finally {
      clearTimeout(timer);
    }
  }
}

function shuttingDown(): ToolError {
  return new ToolError('unavailable', 'The server is shutting down.', {
    hint: 'Call again once it is back.',
  });
}

function outOfTime<Services>(tool: Tool<Services>, seconds: number): ToolError {
  return new ToolError('timeout', `${tool.name} did not finish within ${Math.ceil(seconds)} s.`, {
    hint: 'Check the backend with the doctor command, then call again.',
  });
}

function interruption<Services>(tool: Tool<Services>, signal: AbortSignal): ToolError {
  const reason = isToolError(signal.reason)
    ? signal.reason
    : new ToolError('timeout', `${tool.name} was cancelled.`, { hint: 'Call again if it is still wanted.' });
  if (tool.annotations.readOnlyHint) return reason;
  return new ToolError(reason.code, reason.message, {
    hint: MAY_HAVE_CHANGED,
    retryable: tool.annotations.idempotentHint,
  });
}
