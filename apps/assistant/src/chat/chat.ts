import { randomUUID } from 'node:crypto';
import type { StartedTurn } from '@quarterdeck/assistant-wire';
import type { Principal } from '@quarterdeck/auth';
import { AppError, Deadline, isAppError, pollUntil, withTimeLimit } from '@quarterdeck/base';
import { databaseTooSlow, failureBecause } from '../errors.js';
import { SETTINGS } from '../settings.js';
import type { StoredItem, TurnRow } from '../threads/schema.js';
import type { ChatDependencies } from './dependencies.js';
import { isReport, MAX_HISTORY_ITEMS } from './history.js';
import { withTextJoined } from './joined-text.js';
import { maySee, requireOwnThread } from './ownership.js';
import { type Caller, type ChatBody, type RetryBody, toTurnRequest, type TurnRequest } from './request.js';
import { type SavedTurn, savedTurnOf } from './saved-turn.js';
import { type Emit, stamp } from './transcript.js';
import { TurnKeeper } from './turn-keeper.js';
import type { TurnStart } from './turn-run.js';
import { Turn } from './turn.js';

/** An accepted turn holds its thread, so `run` must be called. */
interface AcceptedTurn {
  request: TurnRequest;
  userItem: UserItem;
  /** Ends with a `done` event, and never rejects. */
  run(emit: Emit): Promise<void>;
}

type UserItem = Extract<StoredItem, { type: 'user' }>;

interface Admission {
  /** Absent when the thread's last message is tried again. */
  message?: UserItem;
  mayCreate: boolean;
  /** Given for a turn that ends with its connection. */
  cancelled?: AbortSignal;
}

/** How long a request waits for another service to end a turn that was asked to stop. */
const STOP_WAIT_MS = 3000;

const threadBusy = (): AppError =>
  new AppError('conflict', 'This thread has a turn under way.', {
    hint: 'Wait for it, or stop it.',
    reason: 'thread_busy',
  });

/** Admits turns within the limits, and stops them. */
export class Chat {
  readonly maxLength: number;
  readonly capacity: number;
  private readonly timeoutMs: number;
  private readonly keeper: TurnKeeper;

  constructor(private readonly dependencies: ChatDependencies) {
    const { settings } = dependencies;
    this.maxLength = settings.get(SETTINGS.maxInputLength);
    this.capacity = settings.get(SETTINGS.maxConnections);
    this.timeoutMs = settings.get(SETTINGS.turnTimeoutMs);
    // A bad value must refuse the start, not a later turn.
    for (const each of [SETTINGS.historyChars, SETTINGS.approvalTimeoutMs, SETTINGS.turnLeaseMs])
      settings.get(each);
    this.keeper = new TurnKeeper(dependencies);
  }

  /** Takes up the turns and the long work that an earlier service left. */
  start(): void {
    this.keeper.start();
  }

  /** A turn that streams to its client. `cancelled` aborts when that stops the turn or goes away. */
  async accept(body: ChatBody, caller: Caller, cancelled: AbortSignal): Promise<AcceptedTurn> {
    const { request, message } = this.read(body, caller);
    const { turn, start } = await this.admit(request, { message, mayCreate: true, cancelled });
    const accumulated = body.accumulated ?? true;
    return {
      request,
      userItem: message,
      run: (emit) => turn.run(start, withTextJoined(emit, { accumulated })),
    };
  }

  /** A turn that needs no connection. A thread that it names must exist, or a deleted one would silently begin again. */
  begin(body: ChatBody, caller: Caller): Promise<StartedTurn> {
    const { request, message } = this.read(body, caller);
    return this.runLasting(request, { message, mayCreate: !body.thread_id });
  }

  /** Has the model go on with a turn that failed. It sees the calls that were made, so they need not be made again. */
  async retry(thread_id: string, body: RetryBody, caller: Caller): Promise<StartedTurn> {
    const { items, owner } = await this.dependencies.threads.get(thread_id, caller.principal);
    requireOwnThread(caller.principal, owner);
    const asked = items.findLast((item) => item.type === 'user');
    if (!asked || items.findLast((item) => !isReport(item))?.type !== 'error')
      throw new AppError(
        'conflict',
        "The thread's last turn has not failed, so there is nothing to try again.",
        {
          hint: 'Send a new message.',
          reason: 'nothing_to_retry',
        },
      );
    const { request } = this.read({ ...body, thread_id, message: asked.text }, caller);
    return this.runLasting(request, { mayCreate: false });
  }

  /** Ends the thread's turn, if it has one, in whichever service that runs. */
  async stop(threadId: string, principal: Principal): Promise<void> {
    const { threads, turns } = this.dependencies;
    const { owner } = await threads.summary(threadId, principal);
    const turn = this.keeper.held.get(threadId);
    if (turn?.request.principal.owner === owner) return turn.stop();
    const row = await turns.find('thread_id', threadId);
    if (row) await this.stopElsewhere(row);
  }

  async deleteThread(threadId: string, principal: Principal): Promise<void> {
    const { threads, logger } = this.dependencies;
    const turn = this.keeper.held.get(threadId);
    if (turn && maySee(principal, turn.request.principal.owner)) await turn.stop();
    await threads.delete(threadId, principal);
    logger.notice('audit', {
      caller: principal.name,
      action: 'delete_thread',
      thread_id: threadId,
      status: 'ok',
    });
  }

  close(): Promise<void> {
    return this.keeper.close();
  }

  private read(body: ChatBody, caller: Caller): { request: TurnRequest; message: UserItem } {
    const { gemini, timeZone } = this.dependencies;
    const { message: text, ...request } = toTurnRequest(body, caller, {
      timeZone,
      maxLength: this.maxLength,
      models: gemini,
    });
    return { request, message: { ...stamp(), type: 'user', text } };
  }

  private async runLasting(request: TurnRequest, admission: Admission): Promise<StartedTurn> {
    const { turn, start } = await this.admit(request, admission);
    void turn.run(start, () => {});
    return { thread_id: request.threadId, request_id: request.requestId };
  }

  private async admit(request: TurnRequest, admission: Admission): Promise<{ turn: Turn; start: TurnStart }> {
    const { threads, turns, logger } = this.dependencies;
    const { threadId, principal, requestId } = request;
    const deadline = Deadline.in(this.timeoutMs);
    const fromDatabase = <T>(work: Promise<T>): Promise<T> =>
      withTimeLimit({ ms: deadline.leftMs, onTimeout: databaseTooSlow }, () => work).catch(
        (error: unknown) => {
          if (isAppError(error, 'not_found')) throw error;
          logger.error('thread not read', { request_id: requestId, caller: principal.name, error });
          throw failureBecause(error, 'The thread cannot be read.', { reason: 'thread_unreadable' });
        },
      );

    // This comes first, so that a stranger neither sees that a thread is busy nor makes it so.
    const owner = await fromDatabase(threads.ownerOf(threadId));
    requireOwnThread(principal, owner);
    if (owner !== undefined) await fromDatabase(this.makeRoom(threadId));
    const turn = this.hold(request, admission);
    try {
      const row = { ...turn.claim, owner: principal.owner, saved: JSON.stringify(turn.saved) };
      if (!(await fromDatabase(turns.begin(row, admission)))) throw threadBusy();
      this.keeper.confirm(turn);
      const thread = await fromDatabase(threads.items(threadId, principal.owner, MAX_HISTORY_ITEMS));
      return { turn, start: { thread, deadline } };
    } catch (error) {
      // If the claim was stored after all, the keeper finds it abandoned.
      turn.release();
      throw error;
    }
  }

  private hold(request: TurnRequest, { cancelled }: Admission): Turn {
    const { keeper, capacity } = this;
    const { threadId, principal, requestId, timeZone, model } = request;
    requireOwnThread(principal, keeper.held.get(threadId)?.request.principal.owner);
    if (keeper.held.has(threadId)) throw threadBusy();
    if (keeper.held.size >= capacity)
      throw new AppError(
        'unavailable',
        `${capacity} turns are under way, which is the limit (MAX_CONCURRENT_CONNECTIONS).`,
        {
          hint: 'Try again shortly.',
          reason: 'too_many_connections',
        },
      );
    const user = this.dependencies.access.save(principal);
    const saved: SavedTurn = { id: randomUUID(), requestId, timeZone, model, user, isLasting: !cancelled };
    const turn = new Turn(this.dependencies, keeper.newClaim(threadId), request, saved, cancelled);
    keeper.hold(turn);
    return turn;
  }

  /** Lets the thread's earlier turn end, if it is over or its client can no longer stop it. */
  private async makeRoom(threadId: string): Promise<void> {
    const { keeper } = this;
    const endHeld = async (): Promise<void> => {
      const turn = keeper.held.get(threadId);
      if (turn && (turn.isOver || keeper.hasLostClient(turn))) await turn.stop();
    };
    await endHeld();
    if (keeper.held.has(threadId) || !(await this.dependencies.turns.find('thread_id', threadId))) return;
    await keeper.look();
    await endHeld();
  }

  private async stopElsewhere(row: TurnRow): Promise<void> {
    const { turns } = this.dependencies;
    await turns.askToStop(row);
    await pollUntil(
      () => turns.find('thread_id', row.thread_id),
      (now) => !now || savedTurnOf(now).id !== savedTurnOf(row).id,
      { deadline: Deadline.in(STOP_WAIT_MS), intervalMs: 50 },
    );
  }
}
