import { randomUUID } from 'node:crypto';
import { type Principal, viewKeyOf } from '@quarterdeck/auth';
import { AppError, Deadline, toAppError, withTimeLimit } from '@quarterdeck/base';
import type { Reply } from '@quarterdeck/mcp-core';
import { UNSAMPLED } from '@quarterdeck/tracing';
import { failedReply } from '../servers/replies.js';
import type { CallOptions, ToolServer } from '../servers/tool-server.js';

/** @limit About how long one reading serves all open tabs with equal rights. */
export const SHARED_MS = 2000;
/** A reading that nobody has asked for in this time is forgotten. */
const KEPT_MS = 60_000;
/** Leaves room for one more try, which a server that has just restarted needs. */
const RETRY_MS = 1500;
const READ_LIMIT_MS = 70_000;
/** However slow a server has been, a longer silence is not taken for its usual pace. */
const MOST_PATIENCE_MS = 15_000;

export interface Answer {
  reply: Reply;
  at: Date;
}

/** Answers expire on one beat for all, so the pace depends on neither the number of tabs nor their timing. */
function nextRound(): Deadline {
  const leftMs = SHARED_MS - (performance.now() % SHARED_MS);
  return Deadline.in(leftMs < SHARED_MS / 2 ? leftMs + SHARED_MS : leftMs);
}

/** One request to a server, and its answer once that has come. */
export class Reading {
  answer: Answer | undefined;
  /** What the reading before it came to. */
  readonly earlier: Answer | undefined;
  /** The newest answer that was no error, of this reading or any before it. */
  lastGood: Answer | undefined;
  readonly finished: Promise<void>;
  private readonly startedAt = performance.now();
  private expiry: Deadline | undefined;
  /** How long `lastGood` took. */
  private usualMs: number;

  constructor(
    work: Promise<Reply>,
    readonly changeCount: number,
    before: Reading | undefined,
  ) {
    this.earlier = before?.answer ?? before?.earlier;
    this.lastGood = before?.lastGood;
    this.usualMs = before?.usualMs ?? 0;
    this.finished = work.then((reply) => {
      this.answer = { reply, at: new Date() };
      this.expiry = nextRound();
      if (!reply.envelope.success) return;
      this.lastGood = this.answer;
      this.usualMs = this.runningMs;
    });
  }

  get runningMs(): number {
    return performance.now() - this.startedAt;
  }

  /** Tells a slow server from a frozen one: it has not yet taken twice as long as the last time. */
  get isOnPace(): boolean {
    return this.runningMs < Math.min(2 * this.usualMs, MOST_PATIENCE_MS);
  }

  get hasExpired(): boolean {
    return this.expiry?.hasPassed ?? false;
  }

  /** When to ask again. Tabs that follow it fall in step, and so share every reading. */
  get refreshInMs(): number {
    return Math.ceil(this.expiry?.leftMs ?? SHARED_MS / 4);
  }
}

/** Lets all callers with equal rights share a reading, so that more open tabs cause no more requests. */
export class SharedReads {
  private readonly readings = new Map<string, Reading>();
  private readonly stopping = new AbortController();

  /** `what` tells one request from another. `isFresh` takes no answer that has already come. */
  get(
    server: ToolServer,
    what: unknown,
    { principal, isFresh = false }: { principal: Principal; isFresh?: boolean },
    read: (options: CallOptions) => Promise<Reply>,
  ): Reading {
    const key = JSON.stringify([server.name, viewKeyOf(principal), what]);
    const known = this.readings.get(key);
    const isCurrent = known?.changeCount === server.changeCount && !known.hasExpired;
    if (isCurrent && !(isFresh && known.answer)) return known;
    for (const [other, { answer, runningMs }] of this.readings)
      if (answer && runningMs > KEPT_MS) this.readings.delete(other);
    const reading = new Reading(this.run(server, principal, read), server.changeCount, known);
    this.readings.set(key, reading);
    return reading;
  }

  close(): void {
    this.stopping.abort();
  }

  /** No caller's signal ends it, since others may be waiting too. */
  private run(
    server: ToolServer,
    principal: Principal,
    read: (options: CallOptions) => Promise<Reply>,
  ): Promise<Reply> {
    const onTimeout = (): AppError => noAnswerFrom(server, READ_LIMIT_MS);
    return withTimeLimit({ ms: READ_LIMIT_MS, signal: this.stopping.signal, onTimeout }, (signal) =>
      read({
        principal,
        requestId: randomUUID(),
        signal,
        deadline: Deadline.in(RETRY_MS),
        isPaced: true,
        traceparent: UNSAMPLED,
      }),
    ).catch((error: unknown) =>
      failedReply(
        toAppError(error) ?? new AppError('unavailable', 'The read was ended.', { hint: 'Try again.' }),
      ),
    );
  }
}

export const noAnswerFrom = ({ name }: ToolServer, ms: number): AppError =>
  new AppError('timeout', `${name} has not answered for ${Math.round(ms / 1000)} s.`, {
    hint: `It, or what it reads from, is frozen or very busy. \`${name} doctor\` shows which.`,
  });
