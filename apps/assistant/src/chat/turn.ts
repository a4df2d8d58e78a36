import { watchAccess } from '@quarterdeck/auth';
import {
  AppError,
  type Deadline,
  isAppError,
  linkedController,
  toAppError,
  unlessAborted,
  withTimeLimit,
} from '@quarterdeck/base';
import { accessEnded, databaseTooSlow, failureBecause } from '../errors.js';
import { SETTINGS } from '../settings.js';
import type { StoredItem, ToolItem, TurnRow } from '../threads/schema.js';
import { type Claim, turnLost } from '../threads/turns.js';
import { questionOf } from './approvals.js';
import { CallRunner } from './call-runner.js';
import type { ChatDependencies } from './dependencies.js';
import { toErrorEvent } from './error-event.js';
import { newestTurns } from './history.js';
import type { TurnRequest } from './request.js';
import type { SavedTurn } from './saved-turn.js';
import { ToolLoop } from './tool-loop.js';
import { traceTurn } from './trace-turn.js';
import { answerIdOf, type Emit, Transcript } from './transcript.js';
import type { TurnScope } from './turn-scope.js';
import { TurnTimer } from './turn-timer.js';
import { TurnWriter } from './turn-writer.js';

/** Where a turn's work begins. */
export interface TurnStart {
  /** The newest items of the thread, which include the turn's own. */
  thread: StoredItem[];
  deadline: Deadline;
  /** Set for a turn that was taken over: its row at that moment. */
  adopted?: TurnRow;
}

/** A turn that has used up its time may still wait this long for its last write. */
const LAST_WRITE_MS = 1000;
/** A yes at the last moment still counts after a quick restart. */
const LATE_YES_MS = 60_000;
/** A lasting turn's text is seen only once it is stored. A stream's is seen anyway. */
const TEXT_DELAY_MS = { lasting: 60, streamed: 1000 };

const SHUTTING_DOWN = 'The assistant is shutting down.';

const interrupted = (message: string, hint = 'Ask again once it is back.'): AppError =>
  new AppError('unavailable', message, { hint, reason: 'timeout' });

/** A call that an approval holds back, or has only just let go. */
const awaitsApproval = ({ approval, replay }: ToolItem): boolean => approval !== undefined && !replay.isSent;

/** One message and the work on it, in the service that holds it. */
export class Turn {
  /** Resolves once all that the turn did is stored, or cannot be. */
  readonly released: Promise<void>;
  /** Gives up a turn that will not be run. */
  readonly release: () => void;
  private readonly controller: AbortController;
  private readonly writer: TurnWriter;
  private isShuttingDown = false;
  private row: TurnRow | undefined;
  private onRow = (): void => {};

  /** `cancelled` aborts when the client of a streamed turn stops it or goes away. */
  constructor(
    private readonly dependencies: ChatDependencies,
    readonly claim: Claim,
    readonly request: TurnRequest,
    readonly saved: SavedTurn,
    cancelled?: AbortSignal,
  ) {
    const { controller, release: unlink } = linkedController(cancelled);
    const stopWatching = watchAccess(request.principal, 'stream', (reason) =>
      controller.abort(accessEnded(reason)),
    );
    let resolve = (): void => {};
    this.released = new Promise((settle) => (resolve = settle));
    this.release = () => {
      unlink();
      stopWatching();
      resolve();
    };
    this.controller = controller;
    this.writer = new TurnWriter(
      (change) => dependencies.turns.write(claim, change),
      (reason) => controller.abort(reason),
    );
  }

  /** True from the moment it is stopped or has its answer, though it may still be storing that. */
  get isOver(): boolean {
    return this.controller.signal.aborted;
  }

  stop(): Promise<void> {
    this.controller.abort();
    return this.released;
  }

  /** Ends the turn, unless it waits for an approval: then it is left for the next service. */
  shutDown(): Promise<void> {
    this.isShuttingDown = !this.isOver;
    this.controller.abort(interrupted(SHUTTING_DOWN));
    return this.released;
  }

  /** Takes in what the database says of this thread's turn, through which other requests and services reach it. */
  notice(row: TurnRow | undefined): void {
    if (row?.holder !== this.claim.holder) return this.controller.abort(turnLost());
    if (row.is_stopping) this.controller.abort();
    this.row = row;
    this.onRow();
  }

  /** Ends with a `done` event, and never rejects. */
  run(start: TurnStart, emit: Emit): Promise<void> {
    return traceTurn(this.dependencies.tracer, this.request, (request) =>
      this.runTraced(request, start, emit),
    );
  }

  /** Gives the turn's failure, which it has already emitted. */
  private async runTraced(request: TurnRequest, start: TurnStart, emit: Emit): Promise<AppError | undefined> {
    const { controller, saved } = this;
    const { signal } = controller;
    const started = performance.now();
    const own = start.thread.slice(
      Math.max(
        0,
        start.thread.findLastIndex(({ type }) => type === 'user'),
      ),
    );
    const transcript = new Transcript(own, this.writer, emit, {
      textDelayMs: TEXT_DELAY_MS[saved.isLasting ? 'lasting' : 'streamed'],
      answerId: own.length === 1 ? answerIdOf(own[0]!) : undefined,
    });
    const timer = new TurnTimer(start.deadline.leftMs, () =>
      controller.abort(this.tooSlow(loop.modelSilenceMs)),
    );
    const scope = this.scopeWith({ request, transcript, timer, emit });
    const calls = new CallRunner(this.dependencies, scope, start.adopted && questionOf(start.adopted));
    const loop = new ToolLoop(this.dependencies, scope, calls);
    const work = async (): Promise<void> => {
      if (start.adopted) await this.resume(start.adopted, transcript, calls);
      const earlier = start.thread.slice(0, start.thread.length - own.length);
      const maxChars = this.dependencies.settings.get(SETTINGS.historyChars);
      await loop.run([...newestTurns(earlier, maxChars), ...transcript.items]);
    };

    emit({ event: 'thinking', data: { content: 'Thinking…', thread_id: request.threadId } });
    const isCutOff = await unlessAborted(work(), signal).then(
      () => false,
      (error: unknown) => (scope.fail(error), true),
    );
    // A person's own cancellation is no failure, and its reason is no AppError.
    const cause = isCutOff && isAppError(signal.reason) ? signal.reason : undefined;
    const isStopped = isCutOff && !cause;
    const writeMs = Math.max(cause?.reason === 'access_ended' ? 0 : timer.deadline.leftMs, LAST_WRITE_MS);
    timer.stop();
    // This ends any call that is still open, and has the thread's next turn wait for the last write.
    controller.abort();
    const failure = await this.storeEnd(transcript, { cause, isStopped }, writeMs);
    this.announceEnd(transcript, { failure, isStopped, started }, emit);
    return failure;
  }

  private scopeWith(parts: Pick<TurnScope, 'request' | 'transcript' | 'timer' | 'emit'>): TurnScope {
    const { controller, saved, writer } = this;
    return {
      ...parts,
      saved,
      signal: controller.signal,
      fail: (error) => void (this.isOver || controller.abort(toAppError(error) ?? this.crash(error))),
      store: (change) =>
        writer.store(change).catch((error: unknown) => {
          throw failureBecause(error, 'This turn cannot be stored, so it goes no further.', {
            retryable: true,
          });
        }),
      decided: (approvalId) =>
        new Promise((resolve) => {
          this.onRow = () =>
            void (this.row?.approval_id === approvalId && this.row.decision && resolve(this.row));
          this.onRow();
        }),
    };
  }

  /** A turn goes on only from an approval. Anywhere else a call or a reply was under way, which cannot be had again. */
  private async resume(row: TurnRow, transcript: Transcript, calls: CallRunner): Promise<void> {
    const question = questionOf(row);
    transcript.abandonCalls(awaitsApproval);
    this.controller.signal.throwIfAborted();
    // A yes from before a long outage was given for a state of things that has passed.
    const isOutdated = row.decision === 'approved' && Date.now() > (question?.expiresAt ?? 0) + LATE_YES_MS;
    if (!question || transcript.openCalls.length === 0 || isOutdated)
      throw interrupted(
        'The assistant stopped in the middle of this turn.',
        'Look at what was done, then try again.',
      );
    await this.request.principal.recheck?.().catch((error: unknown) => {
      throw isAppError(error) ? accessEnded(error) : error;
    });
    await calls.settle(row.approval_id!, Math.max(0, question.expiresAt - Date.now()));
  }

  /** Gives the failure to report, which may be that of this write. */
  private async storeEnd(
    transcript: Transcript,
    { cause, isStopped }: { cause?: AppError; isStopped: boolean },
    ms: number,
  ): Promise<AppError | undefined> {
    const { logger, redactor } = this.dependencies;
    const isHandedOver = this.isShuttingDown && transcript.openCalls.some(awaitsApproval);
    transcript.abandonCalls(isHandedOver ? awaitsApproval : undefined);
    transcript.close(isHandedOver ? {} : { error: cause && toErrorEvent(cause, redactor), isStopped });
    const stored = this.writer.store({ ending: isHandedOver ? 'handed_over' : 'finished' });
    stored.then(this.release, this.release);
    try {
      await withTimeLimit({ ms, onTimeout: databaseTooSlow }, () => stored);
      return isHandedOver
        ? interrupted(SHUTTING_DOWN, 'The approval can be answered once it is back.')
        : cause;
    } catch (error) {
      logger.error('turn not stored', {
        request_id: this.request.requestId,
        caller: this.request.principal.name,
        error,
      });
      // A write that got no answer may still be carried out.
      const what = `This turn ${isAppError(error, 'timeout', 'unavailable') ? 'may not have been' : 'was not'} stored.`;
      return cause ?? failureBecause(error, what, { retryable: true });
    }
  }

  private announceEnd(
    { text, toolsCalled }: Transcript,
    { failure, isStopped, started }: { failure?: AppError; isStopped: boolean; started: number },
    emit: Emit,
  ): void {
    const { metrics, logger, redactor } = this.dependencies;
    const { threadId: thread_id, requestId: request_id, model, principal } = this.request;
    const error = failure && toErrorEvent(failure, redactor);
    const outcome = error ? 'failed' : isStopped ? 'cancelled' : 'succeeded';
    const duration_ms = Math.round(performance.now() - started);
    metrics.countTurn(outcome, duration_ms / 1000);
    const { error_type } = error ?? {};
    logger.info('turn', {
      request_id,
      caller: principal.name,
      thread_id,
      model,
      outcome,
      error_type,
      duration_ms,
    });
    if (error) emit({ event: 'error', data: error });
    const done = { final_output: text, tools_called: [...toolsCalled], success: outcome === 'succeeded' };
    emit({ event: 'done', data: { ...done, thread_id, request_id, model } });
  }

  private tooSlow(modelSilenceMs: number): AppError {
    const limitMs = this.dependencies.settings.get(SETTINGS.turnTimeoutMs);
    const [message, hint] =
      modelSilenceMs >= limitMs / 2
        ? [
            `The model did not answer for ${Math.round(modelSilenceMs / 1000)} s.`,
            'Try again. If it stays silent, check GEMINI_BASE_URL and the network.',
          ]
        : [`The turn took longer than ${limitMs / 1000} s.`, 'Ask for less, or raise REQUEST_TIMEOUT.'];
    return new AppError('timeout', message, { hint, reason: 'timeout' });
  }

  private crash(error: unknown): AppError {
    const { requestId: request_id, principal } = this.request;
    this.dependencies.logger.error('turn crashed', { request_id, caller: principal.name, error });
    return new AppError('internal', 'The turn failed unexpectedly.', {
      hint: `See the log for request ${request_id}.`,
    });
  }
}
