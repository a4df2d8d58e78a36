import { AppError, Deadline, sleep } from '@quarterdeck/base';
import pLimit from 'p-limit';
import type { Conversation, LastTurn, Wait } from '../repositories/conversation.js';

/** @limit Logs of finished agents that a wait reads in a second, for their answers. */
const LOGS_PER_SECOND = 50;
/** How far past the deadline the closing reads may begin. */
const CLOSING_MS = 3000;
/** After the event that ends a turn, Coder's worker lets go of the chat, which moves its time once more. */
const SETTLING_MS = 2000;

/** Reads agents' last turns for one wait, at a fixed pace, and a chat's only once for each ending. */
export class TurnReader {
  private readonly kept = new Map<string, { time: number; turn: Promise<LastTurn> }>();
  private readonly limit = pLimit(8);
  private second = { start: Deadline.in(0), reads: 0 };

  constructor(
    private readonly wait: Wait,
    /** Whether every new turn since the wait began has been told to `forget`. */
    private readonly hearsOfNewTurns: () => boolean,
  ) {}

  /** `endedAt` is the chat's time when its turn was seen to have ended. */
  read(conversation: Conversation, endedAt = conversation.activity.ending?.time): Promise<LastTurn> {
    const { id, runsOnServer } = conversation;
    // Input does not change a task's report, so a kept reading could hide it.
    if (!runsOnServer || !endedAt) return this.paced(conversation);
    const time = Date.parse(endedAt);
    const kept = this.kept.get(id);
    if (kept && Math.abs(time - kept.time) <= (this.hearsOfNewTurns() ? SETTLING_MS : 0)) return kept.turn;
    const turn = this.paced(conversation);
    this.kept.set(id, { time, turn });
    const drop = (): void => void (this.kept.get(id)?.turn === turn && this.forget(id));
    turn.then(({ hasQueue }) => hasQueue && drop(), drop);
    return turn;
  }

  /** Begins the reading now, so that the end of the wait need not do them all. */
  readAhead(conversation: Conversation, endedAt = conversation.activity.ending?.time): void {
    // A failure is met again by the reading that needs it.
    if (conversation.runsOnServer && endedAt) this.read(conversation, endedAt).catch(() => {});
  }

  forget(chatId: string): void {
    this.kept.delete(chatId);
  }

  private async paced(conversation: Conversation): Promise<LastTurn> {
    const { signal, deadline } = this.wait;
    const next = this.second.start.plus(1000);
    if (next.hasPassed) this.second = { start: Deadline.in(0), reads: 0 };
    else if (this.second.reads === LOGS_PER_SECOND) this.second = { start: next, reads: 0 };
    this.second.reads++;
    const { start } = this.second;
    if (start.leftMs >= deadline.plus(CLOSING_MS).leftMs)
      throw new AppError('timeout', 'Time ran out.', { hint: 'Call again.' });
    if (!start.hasPassed) await sleep(start.leftMs, signal);
    return this.limit(() => conversation.readLastTurn(signal));
  }
}
