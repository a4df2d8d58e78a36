import type { Thread, ThreadPage, ThreadSummary } from '@quarterdeck/assistant-wire';
import { type Principal, visibleOwner } from '@quarterdeck/auth';
import { AppError, clip } from '@quarterdeck/base';
import type { Database } from '@quarterdeck/database';
import type { Kysely, SelectQueryBuilder } from 'kysely';
import type { AssistantDatabase } from '../database.js';
import type { Schema, StoredItem } from './schema.js';
import { readStoredItem } from './stored-item.js';

export const noSuchThread = (): AppError =>
  new AppError('not_found', 'There is no such thread.', {
    hint: 'GET /threads lists them.',
    reason: 'thread_not_found',
  });

/** The threads that the principal may see. */
function visibleTo(
  principal: Principal,
  db: Kysely<Schema>,
): SelectQueryBuilder<Schema, 'threads', ThreadSummary> {
  const owner = visibleOwner(principal);
  const all = db.selectFrom('threads').selectAll();
  return owner === undefined ? all : all.where('owner', '=', owner);
}

/** The stored conversations. */
export class Threads {
  constructor(private readonly database: AssistantDatabase) {}

  /** The newest `limit` items, oldest first. Another owner's thread has none. */
  async items(threadId: string, owner: string, limit = Number.MAX_SAFE_INTEGER): Promise<StoredItem[]> {
    const { db } = await this.open();
    const rows = await db
      .selectFrom('items')
      .innerJoin('threads', 'threads.id', 'items.thread_id')
      .select('item')
      .where('owner', '=', owner)
      .where('thread_id', '=', threadId)
      .orderBy('position', 'desc')
      .limit(limit)
      .execute();
    return rows.reverse().map(({ item }) => readStoredItem(item));
  }

  /** A thread begins with its first item, which gives it its title and its owner. */
  async append(id: string, owner: string, items: StoredItem[]): Promise<void> {
    const now = new Date().toISOString();
    const title = titleOf(items[0]?.type === 'user' ? items[0].text : '');
    await (
      await this.open()
    ).write(async (trx) => {
      const thread = await trx
        .insertInto('threads')
        .values({ id, title, owner, created_at: now, updated_at: now })
        .onConflict((conflict) => conflict.column('id').doUpdateSet({ updated_at: now }))
        .returning('owner')
        .executeTakeFirstOrThrow();
      // Another assistant on this database may have given the id to someone else meanwhile.
      if (thread.owner !== owner) throw noSuchThread();
      await trx
        .insertInto('items')
        .values(items.map((item) => ({ thread_id: id, item: JSON.stringify(item) })))
        .execute();
    });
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
    return thread;
  }

  async get(id: string, principal: Principal): Promise<Thread> {
    const summary = await this.summary(id, principal);
    const items = await this.items(id, summary.owner);
    return { ...summary, items: items.map(({ replay: _, ...item }) => item) };
  }

  /** `after` is the id of the last thread of the page before. */
  async list(
    {
      limit,
      after,
      order = 'desc',
    }: {
      limit: number;
      after?: string | null;
      order?: 'asc' | 'desc';
    },
    principal: Principal,
  ): Promise<ThreadPage> {
    let query = visibleTo(principal, (await this.open()).db)
      .orderBy('updated_at', order)
      .orderBy('id', order)
      .limit(limit + 1);
    if (after) {
      const last = await this.summary(after, principal);
      query = query.where((eb) =>
        eb(eb.refTuple('updated_at', 'id'), order === 'desc' ? '<' : '>', eb.tuple(last.updated_at, last.id)),
      );
    }
    const rows = await query.execute();
    const data = rows.slice(0, limit);
    return { data, has_more: rows.length > limit, after: data.at(-1)?.id ?? null };
  }

  async delete(id: string, principal: Principal): Promise<void> {
    const { owner } = await this.summary(id, principal);
    await (
      await this.open()
    ).write((trx) => trx.deleteFrom('threads').where('id', '=', id).where('owner', '=', owner).execute());
  }

  private open(): Promise<Database<Schema>> {
    return this.database.open();
  }
}

export const titleOf = (message: string): string => clip(message, 80);
