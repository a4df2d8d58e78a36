import type { ErrorEvent } from '@quarterdeck/assistant-wire';
import { isAppError, linkedController, unlessAborted } from '@quarterdeck/base';
import { Refusal, TurnError } from '../errors.js';
import { milliseconds, wholeNumber } from '../settings.js';
import type { StoredItem } from '../threads/schema.js';
import { Clock } from './clock.js';
import { trimmed } from './history.js';
import { toTurnRequest, type TurnRequest } from './request.js';
import { answerIdOf, type Emit, stamp, Transcript } from './transcript.js';
import { Turn, type TurnParts } from './turn.js';

/** A turn that has been let in. It holds its place until `run` has ended, so `run` must be called. */
export interface Admitted {
  request: TurnRequest;
  userItem: StoredItem;
  /** Ends with a `done` event, and never rejects. */
  run(emit: Emit): Promise<void>;
}

/** More items than this never fit the model, so a long thread is not read whole. */
const MAX_HISTORY_ITEMS = 2000;

const explain = (error: unknown): string =>
  isAppError(error) ? `${error.message} ${error.hint}` : "See the assistant's log.";

/** Lets turns in, within the limits, and sees each to its end. */
export class Chat {
  readonly maxLength: number;
  readonly capacity: number;
  private readonly timeoutMs: number;
  private readonly historyChars: number;
  /** By thread. */
  private readonly running = new Map<string, { controller: AbortController; ended: Promise<void> }>();

  constructor(private readonly parts: TurnParts) {
    const { settings } = parts;
    this.maxLength = wholeNumber(settings, 'MAX_INPUT_LENGTH');
    this.capacity = wholeNumber(settings, 'MAX_CONCURRENT_CONNECTIONS');
    this.historyChars = wholeNumber(settings, 'ASSISTANT_HISTORY_CHARS');
    this.timeoutMs = milliseconds(settings, 'REQUEST_TIMEOUT');
  }

  /** `cancelled` aborts when the client stops the turn or goes away. */
  async admit(body: unknown, requestId: string, cancelled: AbortSignal): Promise<Admitted> {
    const { gemini, threads, timeZone, metrics, logger } = this.parts;
    const request = toTurnRequest(body, { requestId, timeZone, maxLength: this.maxLength, models: gemini });
    const { threadId } = request;
    const earlier = this.running.get(threadId);
    // A stopped turn is still storing what it did.
    if (earlier?.controller.signal.aborted) await earlier.ended;
    if (this.running.has(threadId))
      throw new Refusal(409, 'THREAD_BUSY', 'This thread has a turn under way. Wait for it, or stop it.');
    if (this.running.size >= this.capacity)
      throw new Refusal(
        503,
        'TOO_MANY_CONNECTIONS',
        `${this.capacity} turns are under way, which is the limit (MAX_CONCURRENT_CONNECTIONS). Try again shortly.`,
      );

    const { controller, release } = linkedController(cancelled);
    let leave = (): void => {};
    const ended = new Promise<void>((resolve) => {
      leave = () => {
        release();
        this.running.delete(threadId);
        metrics.active.set(this.running.size);
        resolve();
      };
    });
    this.running.set(threadId, { controller, ended });
    metrics.active.set(this.running.size);
    const stored = await threads.items(threadId, MAX_HISTORY_ITEMS).catch((error: unknown) => {
      leave();
      logger.error('thread not read', { request_id: request.requestId, error });
      throw new Refusal(500, 'STREAM_INITIALIZATION_FAILED', `The thread cannot be read. ${explain(error)}`);
    });
    const userItem: StoredItem = { ...stamp(), type: 'user', text: request.message };
    const history = [...trimmed(stored, this.historyChars), userItem];
    return { request, userItem, run: (emit) => this.run(request, history, controller, emit).finally(leave) };
  }

  /** Ends the turn under way in a thread, if there is one. */
  async stop(threadId: string, reason?: TurnError): Promise<void> {
    const turn = this.running.get(threadId);
    turn?.controller.abort(reason);
    await turn?.ended;
  }

  async close(): Promise<void> {
    const reason = new TurnError('timeout', 'The assistant is shutting down.', true);
    await Promise.all([...this.running.keys()].map((threadId) => this.stop(threadId, reason)));
  }

  private async run(
    request: TurnRequest,
    history: StoredItem[],
    controller: AbortController,
    emit: Emit,
  ): Promise<void> {
    const { threads, metrics, logger, redactor } = this.parts;
    const { threadId: thread_id, requestId: request_id, model } = request;
    const { signal } = controller;
    const started = performance.now();
    const clock = new Clock(this.timeoutMs, () =>
      controller.abort(
        new TurnError(
          'timeout',
          `The turn took longer than ${this.timeoutMs / 1000} s. Ask for less, or raise REQUEST_TIMEOUT.`,
          true,
        ),
      ),
    );
    const userItem = history.at(-1)!;
    const transcript = new Transcript(
      emit,
      (items) => threads.append(thread_id, items),
      answerIdOf(userItem),
    );
    const toEvent = (error: unknown): ErrorEvent => {
      if (error instanceof TurnError) return { ...error.toEvent(), message: redactor.mask(error.message) };
      logger.error('turn crashed', { request_id, error });
      return {
        error_type: 'tool_execution_failed',
        message: `The turn failed unexpectedly. See the log for request ${request_id}.`,
        recoverable: false,
      };
    };

    emit({ event: 'thinking', data: { content: 'Thinking…', thread_id } });
    transcript.save(userItem);
    let error: ErrorEvent | undefined;
    try {
      await unlessAborted(
        new Turn(this.parts, { request, history, signal, clock, transcript, emit }).run(),
        signal,
      );
    } catch (thrown) {
      const cause: unknown = signal.aborted ? signal.reason : thrown;
      if (!signal.aborted || cause instanceof TurnError) error = toEvent(cause);
    }
    clock.stop();
    const isCancelled = signal.aborted && !error;
    // Lets go of any call or question that is still open, and has the next turn wait for this one.
    controller.abort();
    const unsaved = await transcript.close(error);
    if (unsaved) {
      logger.error('turn not stored', { request_id, error: unsaved });
      error ??= {
        error_type: 'tool_execution_failed',
        message: `This turn was not stored. ${explain(unsaved)}`,
        recoverable: true,
      };
    }

    const outcome = error ? 'failed' : isCancelled ? 'cancelled' : 'succeeded';
    const duration_ms = Math.round(performance.now() - started);
    metrics.countTurn(outcome, duration_ms / 1000);
    logger.info('turn', {
      request_id,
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
  }
}
