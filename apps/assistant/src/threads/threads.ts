import type { Thread, ThreadPage, ThreadSummary } from '@quarterdeck/assistant-wire';
import { type Principal, visibleOwner } from '@quarterdeck/auth';
import { AppError, clip, type Settings, withTimeLimit } from '@quarterdeck/base';
import { checkDatabase, type Database, type DatabaseOptions, openDatabase } from '@quarterdeck/database';
import type { Kysely, SelectQueryBuilder } from 'kysely';
import { DATABASE_SETTING } from '../settings.js';
import { MIGRATIONS, type Schema, type StoredItem } from './schema.js';
import { readStoredItem } from './stored-item.js';

const PING_MS = 5000;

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

/** The stored conversations. The database opens at first use, so the boards work without it. */
export class Threads {
  private opening: Promise<Database<Schema>> | undefined;

  constructor(private readonly settings: Settings) {}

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

  async close(): Promise<void> {
    await this.opening?.then((database) => database.close()).catch(() => undefined);
  }

  /** Rejects unless the database answers a question soon. */
  async ping(): Promise<void> {
    const onTimeout = (): AppError =>
      new AppError('timeout', `The database did not answer within ${PING_MS / 1000} s.`, {
        hint: '`quarterdeck-assistant doctor` checks it.',
      });
    // The database's own limit on a ping does not cover opening it.
    await withTimeLimit({ ms: PING_MS, onTimeout }, async () => (await this.open()).ping());
  }

  /** Fails as the first use would, or describes the database. */
  check(): Promise<string> {
    return checkDatabase(this.options());
  }

  private options(): DatabaseOptions {
    return {
      settings: this.settings,
      name: 'assistant',
      urlSetting: DATABASE_SETTING,
      migrations: MIGRATIONS,
    };
  }

  private open(): Promise<Database<Schema>> {
    return (this.opening ??= openDatabase<Schema>(this.options()).catch((error: unknown) => {
      this.opening = undefined;
      throw error;
    }));
  }
}

export const titleOf = (message: string): string => clip(message, 80);
