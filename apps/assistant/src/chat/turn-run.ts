import {
  AppError,
  type Deadline,
  isAppError,
  toAppError,
  unlessAborted,
  withTimeLimit,
} from '@quarterdeck/base';
import { questionOf } from '../approvals/answers.js';
import { accessEnded, databaseTooSlow, failureBecause } from '../errors.js';
import { SETTINGS } from '../settings.js';
import type { StoredItem, ToolItem, TurnRow } from '../threads/schema.js';
import { CallRunner } from './call-runner.js';
import type { ChatDependencies } from './dependencies.js';
import { toErrorEvent } from './error-event.js';
import { newestTurns } from './history.js';
import { ToolLoop } from './tool-loop.js';
import { answerIdOf, Transcript } from './transcript.js';
import { announceOutcome } from './turn-outcome.js';
import type { TurnScope } from './turn-scope.js';
import { TurnTimer } from './turn-timer.js';
import type { TurnWriter } from './turn-writer.js';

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
/**
 * A yes at the last moment still counts after a quick restart.
 * @limit Time past an approval's expiry in which a restarted service still makes the approved call.
 */
const LATE_YES_MS = 60_000;
/** A lasting turn's text is seen only once it is stored. A stream's is seen anyway. */
const TEXT_DELAY_MS = { lasting: 60, streamed: 1000 };

export const SHUTTING_DOWN = 'The assistant is shutting down.';

export const interrupted = (message: string, hint = 'Ask again once it is back.'): AppError =>
  new AppError('unavailable', message, { hint, reason: 'timeout' });

/** A call that an approval holds back, or has only just let go. */
const awaitsApproval = ({ approval, replay }: ToolItem): boolean => approval !== undefined && !replay.isSent;

/** What a run gets from the `Turn` that holds its thread. */
interface HeldTurn extends Pick<TurnScope, 'request' | 'saved' | 'emit' | 'decided'> {
  controller: AbortController;
  writer: TurnWriter;
  isShuttingDown: () => boolean;
  /** Is called once the last write has ended. */
  release: () => void;
}

/** The work of one turn: from its message, or the approval at which it was taken over, to its stored end. */
export class TurnRun {
  private readonly scope: TurnScope;
  private readonly calls: CallRunner;
  private readonly loop: ToolLoop;
  /** The thread's items from before this turn. */
  private readonly earlier: StoredItem[];
  private readonly adopted: TurnRow | undefined;

  constructor(
    private readonly dependencies: ChatDependencies,
    private readonly turn: HeldTurn,
    { thread, deadline, adopted }: TurnStart,
  ) {
    const { request, saved, emit, decided, controller, writer } = turn;
    const messageAt = Math.max(
      0,
      thread.findLastIndex(({ type }) => type === 'user'),
    );
    const own = thread.slice(messageAt);
    this.earlier = thread.slice(0, messageAt);
    this.adopted = adopted;
    this.scope = {
      request,
      saved,
      emit,
      decided,
      signal: controller.signal,
      transcript: new Transcript(own, writer, emit, {
        textDelayMs: TEXT_DELAY_MS[saved.isLasting ? 'lasting' : 'streamed'],
        answerId: own.length === 1 ? answerIdOf(own[0]!) : undefined,
      }),
      timer: new TurnTimer(deadline.leftMs, () => controller.abort(this.tooSlow(this.loop.modelSilenceMs))),
      fail: (error) =>
        void (controller.signal.aborted || controller.abort(toAppError(error) ?? this.crash(error))),
      store: (change) =>
        writer.store(change).catch((error: unknown) => {
          throw failureBecause(error, 'This turn cannot be stored, so it goes no further.', {
            retryable: true,
          });
        }),
    };
    this.calls = new CallRunner(dependencies, this.scope, adopted && questionOf(adopted));
    this.loop = new ToolLoop(dependencies, this.scope, this.calls);
  }

  /** Gives the turn's failure, which it has already emitted. */
  async toEnd(): Promise<AppError | undefined> {
    const { scope } = this;
    const { request, signal, timer, emit } = scope;
    const started = performance.now();
    emit({ event: 'thinking', data: { content: 'Thinking…', thread_id: request.threadId } });
    const isCutOff = await unlessAborted(this.work(), signal).then(
      () => false,
      (error: unknown) => (scope.fail(error), true),
    );
    // A person's own cancellation is no failure, and its reason is no AppError.
    const cause = isCutOff && isAppError(signal.reason) ? signal.reason : undefined;
    const isStopped = isCutOff && !cause;
    const writeMs = Math.max(cause?.reason === 'access_ended' ? 0 : timer.deadline.leftMs, LAST_WRITE_MS);
    timer.stop();
    // This ends any call that is still open, and has the thread's next turn wait for the last write.
    this.turn.controller.abort();
    const failure = await this.storeEnd({ cause, isStopped }, writeMs);
    announceOutcome(this.dependencies, scope, {
      failure,
      isStopped,
      durationMs: performance.now() - started,
    });
    return failure;
  }

  private async work(): Promise<void> {
    if (this.adopted) await this.resume(this.adopted);
    const maxChars = this.dependencies.settings.get(SETTINGS.historyChars);
    await this.loop.run([...newestTurns(this.earlier, maxChars), ...this.scope.transcript.items]);
  }

  /** A turn goes on only from an approval. Anywhere else a call or a reply was under way, which cannot be had again. */
  private async resume(row: TurnRow): Promise<void> {
    const { transcript, signal } = this.scope;
    const question = questionOf(row);
    transcript.abandonCalls(awaitsApproval);
    signal.throwIfAborted();
    // A yes from before a long outage was given for a state of things that has passed.
    const isOutdated = row.decision === 'approved' && Date.now() > (question?.expiresAt ?? 0) + LATE_YES_MS;
    if (!question || transcript.openCalls.length === 0 || isOutdated)
      throw interrupted(
        'The assistant stopped in the middle of this turn.',
        'Look at what was done, then try again.',
      );
    await this.scope.request.principal.recheck?.().catch((error: unknown) => {
      throw isAppError(error) ? accessEnded(error) : error;
    });
    await this.calls.settle(row.approval_id!, Math.max(0, question.expiresAt - Date.now()));
  }

  /** Gives the failure to report, which may be that of this write. */
  private async storeEnd(
    { cause, isStopped }: { cause?: AppError; isStopped: boolean },
    ms: number,
  ): Promise<AppError | undefined> {
    const { logger, redactor } = this.dependencies;
    const { transcript } = this.scope;
    const { writer, release } = this.turn;
    const isHandedOver = this.turn.isShuttingDown() && transcript.openCalls.some(awaitsApproval);
    transcript.abandonCalls(isHandedOver ? awaitsApproval : undefined);
    transcript.close(isHandedOver ? {} : { error: cause && toErrorEvent(cause, redactor), isStopped });
    const stored = writer.store({ ending: isHandedOver ? 'handed_over' : 'finished' });
    stored.then(release, release);
    try {
      await withTimeLimit({ ms, onTimeout: databaseTooSlow }, () => stored);
      return isHandedOver
        ? interrupted(SHUTTING_DOWN, 'The approval can be answered once it is back.')
        : cause;
    } catch (error) {
      logger.error('turn not stored', {
        request_id: this.scope.request.requestId,
        caller: this.scope.request.principal.name,
        error,
      });
      // A write that got no answer may still be carried out.
      const what = `This turn ${isAppError(error, 'timeout', 'unavailable') ? 'may not have been' : 'was not'} stored.`;
      return cause ?? failureBecause(error, what, { retryable: true });
    }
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
    const { requestId: request_id, principal } = this.scope.request;
    this.dependencies.logger.error('turn crashed', { request_id, caller: principal.name, error });
    return new AppError('internal', 'The turn failed unexpectedly.', {
      hint: `See the log for request ${request_id}.`,
    });
  }
}
