import { type Principal, watchAccess } from '@quarterdeck/auth';
import {
  AppError,
  Deadline,
  isAppError,
  linkedController,
  toAppError,
  unlessAborted,
  withTimeLimit,
} from '@quarterdeck/base';
import { accessEnded, failureBecause } from '../errors.js';
import { SETTINGS } from '../settings.js';
import type { StoredItem } from '../threads/schema.js';
import type { ChatDependencies } from './dependencies.js';
import { toErrorEvent } from './error-event.js';
import { newestTurns } from './history.js';
import { maySee, requireOwnThread } from './ownership.js';
import { type Caller, type ChatBody, toTurnRequest, type TurnRequest } from './request.js';
import { ToolLoop } from './tool-loop.js';
import { traceTurn } from './trace-turn.js';
import { answerIdOf, type Emit, stamp, Transcript } from './transcript.js';
import { TurnTimer } from './turn-timer.js';

/** A turn is one message and the work on it. An accepted turn holds its thread, so `run` must be called. */
interface AcceptedTurn {
  request: TurnRequest;
  userItem: StoredItem;
  /** Ends with a `done` event, and never rejects. */
  run(emit: Emit): Promise<void>;
}

/** A turn's hold on its thread, which lasts until all that the turn did is stored. */
interface ThreadHold {
  /** A new thread is not stored yet, so its owner is known only from here. */
  owner: string;
  /** Aborts when the turn is stopped or over. */
  controller: AbortController;
  released: Promise<void>;
  release: () => void;
}

/** More items than this never fit the model, so a long thread is not read whole. */
const MAX_HISTORY_ITEMS = 2000;
/** A turn that has used up its time may still wait this long for its last write. */
const LAST_WRITE_MS = 1000;

const databaseTooSlow = (): AppError =>
  new AppError('timeout', 'The database did not answer within REQUEST_TIMEOUT.', {
    hint: '`quarterdeck-assistant doctor` checks it.',
  });

/** Accepts turns within the limits, and runs each to its `done` event. */
export class Chat {
  readonly maxLength: number;
  readonly capacity: number;
  private readonly timeoutMs: number;
  private readonly historyChars: number;
  /** By thread id. */
  private readonly holds = new Map<string, ThreadHold>();

  constructor(private readonly dependencies: ChatDependencies) {
    const { settings } = dependencies;
    this.maxLength = settings.get(SETTINGS.maxInputLength);
    this.capacity = settings.get(SETTINGS.maxConnections);
    this.historyChars = settings.get(SETTINGS.historyChars);
    this.timeoutMs = settings.get(SETTINGS.turnTimeoutMs);
  }

  /** `cancelled` aborts when the client stops the turn or goes away. */
  async accept(body: ChatBody, caller: Caller, cancelled: AbortSignal): Promise<AcceptedTurn> {
    const { gemini, threads, timeZone, logger } = this.dependencies;
    const request = toTurnRequest(body, caller, { timeZone, maxLength: this.maxLength, models: gemini });
    const { threadId, principal } = request;
    const deadline = Deadline.in(this.timeoutMs);
    const fromDatabase = <T>(work: Promise<T>): Promise<T> =>
      withTimeLimit({ ms: deadline.leftMs, onTimeout: databaseTooSlow }, () => work).catch(
        (error: unknown) => {
          logger.error('thread not read', { request_id: request.requestId, caller: principal.name, error });
          throw failureBecause(error, 'The thread cannot be read.', { reason: 'thread_unreadable' });
        },
      );

    // This comes before the hold, so that a stranger neither sees that a thread is busy nor makes it so.
    if (body.thread_id) requireOwnThread(principal, await fromDatabase(threads.ownerOf(threadId)));
    const earlier = this.holds.get(threadId);
    // A turn that is over may still be storing what it did.
    if (earlier?.controller.signal.aborted) await fromDatabase(earlier.released);
    const hold = this.holdThread(threadId, principal, cancelled);
    const stored = await fromDatabase(threads.items(threadId, principal.owner, MAX_HISTORY_ITEMS)).catch(
      (error: unknown) => {
        hold.release();
        throw error;
      },
    );
    const userItem: StoredItem = { ...stamp(), type: 'user', text: request.message };
    const history = [...newestTurns(stored, this.historyChars), userItem];
    const run = async (emit: Emit): Promise<void> => {
      const transcript = new Transcript(
        emit,
        (items) => threads.append(threadId, principal.owner, items),
        answerIdOf(userItem),
      );
      try {
        await traceTurn(this.dependencies.tracer, request, (traced) =>
          this.run({ request: traced, history, transcript, emit }, hold.controller, deadline),
        );
      } finally {
        void transcript.saved().then(hold.release, hold.release);
      }
    };
    return { request, userItem, run };
  }

  /** Ends the thread's turn first, whose writes would bring the thread back. */
  async deleteThread(threadId: string, principal: Principal): Promise<void> {
    const hold = this.holds.get(threadId);
    if (hold && maySee(principal, hold.owner)) await this.stop(threadId);
    const { threads, logger } = this.dependencies;
    await threads.delete(threadId, principal);
    logger.notice('audit', {
      caller: principal.name,
      action: 'delete_thread',
      thread_id: threadId,
      status: 'ok',
    });
  }

  /** Ends the turn under way in a thread, if there is one. */
  private async stop(threadId: string, reason?: AppError): Promise<void> {
    const hold = this.holds.get(threadId);
    hold?.controller.abort(reason);
    await hold?.released;
  }

  async close(): Promise<void> {
    const reason = new AppError('unavailable', 'The assistant is shutting down.', {
      hint: 'Ask again once it is back.',
      reason: 'timeout',
    });
    await Promise.all([...this.holds.keys()].map((threadId) => this.stop(threadId, reason)));
  }

  private holdThread(threadId: string, principal: Principal, cancelled: AbortSignal): ThreadHold {
    const { holds, capacity } = this;
    const { active } = this.dependencies.metrics;
    requireOwnThread(principal, holds.get(threadId)?.owner);
    if (holds.has(threadId))
      throw new AppError('conflict', 'This thread has a turn under way.', {
        hint: 'Wait for it, or stop it.',
        reason: 'thread_busy',
      });
    if (holds.size >= capacity)
      throw new AppError(
        'unavailable',
        `${capacity} turns are under way, which is the limit (MAX_CONCURRENT_CONNECTIONS).`,
        { hint: 'Try again shortly.', reason: 'too_many_connections' },
      );
    const { controller, release: unlink } = linkedController(cancelled);
    const stopWatching = watchAccess(principal, 'stream', (reason) => controller.abort(accessEnded(reason)));
    let release = (): void => {};
    const released = new Promise<void>((resolve) => {
      release = () => {
        unlink();
        stopWatching();
        holds.delete(threadId);
        active.set(holds.size);
        resolve();
      };
    });
    const hold = { owner: principal.owner, controller, released, release };
    active.set(holds.set(threadId, hold).size);
    return hold;
  }

  /** Gives the turn's failure, which it has already emitted. */
  private async run(
    turn: { request: TurnRequest; history: StoredItem[]; transcript: Transcript; emit: Emit },
    controller: AbortController,
    deadline: Deadline,
  ): Promise<AppError | undefined> {
    const { metrics, logger, redactor } = this.dependencies;
    const { request, history, transcript, emit } = turn;
    const { threadId: thread_id, requestId: request_id, model, principal } = request;
    const { signal } = controller;
    const started = performance.now();
    const timer = new TurnTimer(deadline.leftMs, () => controller.abort(this.turnTooSlow()));

    emit({ event: 'thinking', data: { content: 'Thinking…', thread_id } });
    transcript.save(history.at(-1)!);
    let failure: AppError | undefined;
    try {
      await unlessAborted(new ToolLoop(this.dependencies, { ...turn, signal, timer }).run(), signal);
    } catch (thrown) {
      // A client's own cancellation is no failure, and its reason is no AppError.
      if (!signal.aborted) failure = toAppError(thrown) ?? this.crash(thrown, request);
      else if (isAppError(signal.reason)) failure = signal.reason;
    }
    const writeMs = Math.max(failure?.reason === 'access_ended' ? 0 : timer.deadline.leftMs, LAST_WRITE_MS);
    timer.stop();
    const isCancelled = signal.aborted && !failure;
    // This ends any call or approval that is still open, and has the thread's next turn wait for the writes.
    controller.abort();
    transcript.close(failure && toErrorEvent(failure, redactor));
    try {
      await withTimeLimit({ ms: writeMs, onTimeout: databaseTooSlow }, () => transcript.saved());
    } catch (error) {
      logger.error('turn not stored', { request_id, caller: principal.name, error });
      // A write that got no answer may still be carried out.
      const what = `This turn ${isAppError(error, 'timeout', 'unavailable') ? 'may not have been' : 'was not'} stored.`;
      failure ??= failureBecause(error, what, { retryable: true });
    }

    const error = failure && toErrorEvent(failure, redactor);
    const outcome = error ? 'failed' : isCancelled ? 'cancelled' : 'succeeded';
    const duration_ms = Math.round(performance.now() - started);
    metrics.countTurn(outcome, duration_ms / 1000);
    logger.info('turn', {
      request_id,
      caller: principal.name,
      thread_id,
      model,
      outcome,
      error_type: error?.error_type,
      duration_ms,
    });
    if (error) emit({ event: 'error', data: error });
    const done = {
      final_output: transcript.text,
      tools_called: [...transcript.toolsCalled],
      success: outcome === 'succeeded',
    };
    emit({ event: 'done', data: { ...done, thread_id, request_id, model } });
    return failure;
  }

  private turnTooSlow(): AppError {
    return new AppError('timeout', `The turn took longer than ${this.timeoutMs / 1000} s.`, {
      hint: 'Ask for less, or raise REQUEST_TIMEOUT.',
      reason: 'timeout',
    });
  }

  private crash(error: unknown, { requestId: request_id, principal }: Caller): AppError {
    this.dependencies.logger.error('turn crashed', { request_id, caller: principal.name, error });
    return new AppError('internal', 'The turn failed unexpectedly.', {
      hint: `See the log for request ${request_id}.`,
    });
  }
}
