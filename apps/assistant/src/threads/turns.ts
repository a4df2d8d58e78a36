import { AppError } from '@quarterdeck/base';
import type { Database } from '@quarterdeck/database';
import type { AssistantDatabase } from '../database.js';
import { reviseThread } from './item-writes.js';
import type { FollowUpRow, Schema, StoredItem, TurnRow } from './schema.js';
import { noSuchThread, THREAD_CHANGED, titleOf, WORK_CHANGED } from './threads.js';

/** One service's right to write a turn. */
export type Claim = Pick<TurnRow, 'thread_id' | 'process'> & { holder: string };

/** What one write stores of a turn. */
export interface TurnChange {
  /** By id. */
  items: Map<string, StoredItem>;
  /** By work. Undefined ends the following. */
  followUps: Map<string, Pick<FollowUpRow, 'id' | 'saved'> | undefined>;
  /** Opens an approval. */
  approval?: Pick<TurnRow, 'approval_id' | 'question'>;
  /** A turn that is handed over waits for any service to take it. */
  ending?: 'finished' | 'handed_over';
}

export const turnLost = (): AppError =>
  new AppError('conflict', 'The thread was deleted, or another service has taken over its turn.', {
    hint: 'Read the thread again.',
    reason: 'turn_lost',
  });

/** The turns under way in all services on this database. Each write is a compare-and-set, so any of them may try it. */
export class Turns {
  constructor(private readonly database: AssistantDatabase) {}

  /** Claims the thread and stores the message, both or neither. False if the thread has a turn. */
  async begin(
    turn: Claim & Pick<TurnRow, 'owner' | 'saved'>,
    { message, mayCreate }: { message?: StoredItem & { text: string }; mayCreate: boolean },
  ): Promise<boolean> {
    const database = await this.open();
    const { thread_id: id, owner } = turn;
    const now = new Date().toISOString();
    return database.write(async (trx) => {
      if (mayCreate)
        await trx
          .insertInto('threads')
          .values({ id, owner, title: titleOf(message?.text ?? ''), created_at: now, updated_at: now })
          .onConflict((conflict) => conflict.column('id').doNothing())
          .execute();
      const putItems = await reviseThread(database, trx, id);
      const thread = await trx.selectFrom('threads').select('owner').where('id', '=', id).executeTakeFirst();
      if (!putItems || thread?.owner !== owner) throw noSuchThread();
      const claimed = await trx
        .insertInto('turns')
        .values({ ...turn, beat: 0, is_stopping: 0 })
        .onConflict((conflict) => conflict.column('thread_id').doNothing())
        .returning('thread_id')
        .executeTakeFirst();
      if (claimed && message) await putItems([message]);
      return claimed !== undefined;
    });
  }

  /** Stores nothing unless the claim still holds. */
  async write(
    { thread_id, holder }: Claim,
    { items, followUps, approval, ending }: TurnChange,
  ): Promise<void> {
    const database = await this.open();
    await database.write(async (trx) => {
      const putItems = await reviseThread(database, trx, thread_id);
      const held = await trx
        .updateTable('turns')
        .set((eb) => ({
          beat: eb('beat', '+', 1),
          ...(approval && { ...approval, decision: null, answered_by: null }),
          ...(ending && { holder: null }),
        }))
        .where('thread_id', '=', thread_id)
        .where('holder', '=', holder)
        .returning('thread_id')
        .executeTakeFirst();
      if (!putItems || !held) throw turnLost();
      await putItems([...items.values()]);
      for (const [work, followUp] of followUps) {
        await trx
          .deleteFrom('follow_ups')
          .where('thread_id', '=', thread_id)
          .where('work', '=', work)
          .execute();
        if (followUp)
          await trx
            .insertInto('follow_ups')
            .values({ ...followUp, thread_id, work })
            .execute();
      }
      if (ending === 'finished') await trx.deleteFrom('turns').where('thread_id', '=', thread_id).execute();
      if (ending) await database.notify(trx, WORK_CHANGED, thread_id);
    });
  }

  async all(): Promise<TurnRow[]> {
    return (await this.open()).db.selectFrom('turns').selectAll().execute();
  }

  async find(column: 'thread_id' | 'approval_id', value: string): Promise<TurnRow | undefined> {
    return (await this.open()).db
      .selectFrom('turns')
      .selectAll()
      .where(column, '=', value)
      .executeTakeFirst();
  }

  /** Shows that these claims' service lives. */
  async beat(holders: string[]): Promise<void> {
    await (
      await this.open()
    ).write((trx) =>
      trx
        .updateTable('turns')
        .set((eb) => ({ beat: eb('beat', '+', 1) }))
        .where('holder', 'in', holders)
        .execute(),
    );
  }

  /** Takes a turn over, unless it has given a sign of life since `seen` was read. */
  async adopt(seen: TurnRow, claim: Claim): Promise<TurnRow | undefined> {
    return (await this.open()).write((trx) =>
      trx
        .updateTable('turns')
        .set({ ...claim, beat: seen.beat + 1 })
        .where('thread_id', '=', seen.thread_id)
        .where('saved', '=', seen.saved)
        .where('beat', '=', seen.beat)
        .returningAll()
        .executeTakeFirst(),
    );
  }

  /** Asks the holder to stop this very turn. */
  async askToStop({ thread_id, saved }: TurnRow): Promise<void> {
    const database = await this.open();
    await database.write(async (trx) => {
      await trx
        .updateTable('turns')
        .set({ is_stopping: 1 })
        .where('thread_id', '=', thread_id)
        .where('saved', '=', saved)
        .execute();
      await database.notify(trx, WORK_CHANGED, thread_id);
    });
  }

  /** False if the approval has its decision already, or its turn is ending. */
  async decide(approvalId: string, answer: Pick<TurnRow, 'decision' | 'answered_by'>): Promise<boolean> {
    const database = await this.open();
    return database.write(async (trx) => {
      const turn = await trx
        .updateTable('turns')
        .set(answer)
        .where('approval_id', '=', approvalId)
        .where('decision', 'is', null)
        .where('is_stopping', '=', 0)
        .returning('thread_id')
        .executeTakeFirst();
      if (turn)
        for (const channel of [WORK_CHANGED, THREAD_CHANGED])
          await database.notify(trx, channel, turn.thread_id);
      return turn !== undefined;
    });
  }

  /** Calls back whenever a turn or a follow-up needs a look, for as long as the database is open. */
  async watch(onChange: () => void): Promise<void> {
    (await this.open()).listen(WORK_CHANGED, onChange);
  }

  private open(): Promise<Database<Schema>> {
    return this.database.open();
  }
}
