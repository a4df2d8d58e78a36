import type { Thread, ThreadItem, ThreadPage, ThreadSummary } from '@quarterdeck/assistant-wire';
import { type Principal, visibleOwner } from '@quarterdeck/auth';
import { AppError, clip } from '@quarterdeck/base';
import type { Database } from '@quarterdeck/database';
import { type Kysely, type SelectQueryBuilder, sql } from 'kysely';
import type { AssistantDatabase } from '../database.js';
import type { Schema, StoredItem } from './schema.js';
import { readStoredItem } from './stored-item.js';

export const noSuchThread = (): AppError =>
  new AppError('not_found', 'There is no such thread.', {
    hint: 'GET /threads lists them.',
    reason: 'thread_not_found',
  });

/** Carries the id of a thread that has changed. */
export const THREAD_CHANGED = 'thread_changed';

/** Says that a turn or a follow-up needs a look by the service that has it, or that may take it. */
export const WORK_CHANGED = 'chat_work_changed';

type SummaryRow = Omit<ThreadSummary, 'turn'> & { turn: ThreadSummary['turn'] | null };

const STATE_OF_TURN = sql`case when approval_id is not null and decision is null then 'waiting' else 'running' end`;
const TURN_OF_THREAD = sql<
  SummaryRow['turn']
>`(select ${STATE_OF_TURN} from turns where thread_id = threads.id)`;

/** The threads that the principal may see. */
function visibleTo(
  principal: Principal,
  db: Kysely<Schema>,
): SelectQueryBuilder<Schema, 'threads', SummaryRow> {
  const owner = visibleOwner(principal);
  const all = db
    .selectFrom('threads')
    .select(['id', 'title', 'created_at', 'updated_at', 'owner', TURN_OF_THREAD.as('turn')]);
  return owner === undefined ? all : all.where('owner', '=', owner);
}

const itemsOf = (
  threadId: string,
  owner: string,
  db: Kysely<Schema>,
): SelectQueryBuilder<Schema, 'items' | 'threads', { item: string; revision: number }> =>
  db
    .selectFrom('items')
    .innerJoin('threads', 'threads.id', 'items.thread_id')
    .select(['item', 'items.revision'])
    .where('owner', '=', owner)
    .where('thread_id', '=', threadId);

const toSummary = ({ turn, ...summary }: SummaryRow): ThreadSummary => ({
  ...summary,
  ...(turn && { turn }),
});

/** The stored conversations. */
export class Threads {
  constructor(private readonly database: AssistantDatabase) {}

  /** The newest `limit` items, oldest first. Another owner's thread has none. */
  async items(threadId: string, owner: string, limit: number): Promise<StoredItem[]> {
    const { db } = await this.open();
    const rows = await itemsOf(threadId, owner, db).orderBy('position', 'desc').limit(limit).execute();
    return rows.reverse().map(({ item }) => readStoredItem(item));
  }

  /** What a person sees of the items that were written after a revision, and the revision that this reaches. */
  async itemsAfter(
    { id, owner }: ThreadSummary,
    revision = -1,
  ): Promise<{ items: ThreadItem[]; revision: number }> {
    const { db } = await this.open();
    const rows = await itemsOf(id, owner, db)
      .where('items.revision', '>', revision)
      .orderBy('position')
      .execute();
    return {
      items: rows.map((row) => readStoredItem(row.item)).map(({ replay: _, ...item }) => item),
      revision: rows.reduce((newest, row) => Math.max(newest, row.revision), revision),
    };
  }

  /** Calls back after each change of the thread, also by another service, until the returned function is called. */
  async watch(id: string, onChange: () => void): Promise<() => void> {
    return (await this.open()).listen(THREAD_CHANGED, (changed = id) => changed === id && onChange());
  }

  /** Undefined if no thread has this id. */
  async ownerOf(id: string): Promise<string | undefined> {
    const { db } = await this.open();
    return (await db.selectFrom('threads').select('owner').where('id', '=', id).executeTakeFirst())?.owner;
  }

  async summary(id: string, principal: Principal): Promise<ThreadSummary> {
    const { db } = await this.open();
    const thread = await visibleTo(principal, db).where('id', '=', id).executeTakeFirst();
    if (!thread) throw noSuchThread();
    return toSummary(thread);
  }

  async get(id: string, principal: Principal): Promise<Thread> {
    const summary = await this.summary(id, principal);
    return { ...summary, items: (await this.itemsAfter(summary)).items };
  }

  /** `after` is the id of the last thread of the page before. */
  async list(
    {
      limit,
      after,
      order = 'desc',
      turn,
    }: {
      limit: number;
      after?: string | null;
      order?: 'asc' | 'desc';
      turn?: ThreadSummary['turn'];
    },
    principal: Principal,
  ): Promise<ThreadPage> {
    let query = visibleTo(principal, (await this.open()).db)
      .orderBy('updated_at', order)
      .orderBy('id', order)
      .limit(limit + 1);
    // Through the few turns, so that the many threads are not read.
    if (turn)
      query = query.where('id', 'in', (eb) =>
        eb.selectFrom('turns').select('thread_id').where(STATE_OF_TURN, '=', turn),
      );
    if (after) {
      const last = await this.summary(after, principal);
      query = query.where((eb) =>
        eb(eb.refTuple('updated_at', 'id'), order === 'desc' ? '<' : '>', eb.tuple(last.updated_at, last.id)),
      );
    }
    const rows = await query.execute();
    const data = rows.slice(0, limit).map(toSummary);
    return { data, has_more: rows.length > limit, after: data.at(-1)?.id ?? null };
  }

  async rename(id: string, title: string, principal: Principal): Promise<ThreadSummary> {
    const summary = await this.summary(id, principal);
    const database = await this.open();
    await database.write(async (trx) => {
      await trx
        .updateTable('threads')
        .set({ title })
        .where('id', '=', id)
        .where('owner', '=', summary.owner)
        .execute();
      await database.notify(trx, THREAD_CHANGED, id);
    });
    return { ...summary, title };
  }

  /** Its turn and its follow-ups go with it. */
  async delete(id: string, principal: Principal): Promise<void> {
    const { owner } = await this.summary(id, principal);
    const database = await this.open();
    await database.write(async (trx) => {
      await trx.deleteFrom('threads').where('id', '=', id).where('owner', '=', owner).execute();
      await database.notify(trx, THREAD_CHANGED, id);
      await database.notify(trx, WORK_CHANGED, id);
    });
  }

  private open(): Promise<Database<Schema>> {
    return this.database.open();
  }
}

export const titleOf = (message: string): string => clip(message.replace(/\s+/g, ' ').trim(), 80);
