import { withRetries, withTimeLimit } from '@quarterdeck/base';
import { Kysely, sql, type Transaction } from 'kysely';
import type { Database, Listener, Migration } from './database.js';
import type { Engine, Notification, Receiver, Statement } from './engine.js';
import { closedDatabase, DatabaseUnavailable } from './errors.js';
import { isUpToDate, migrate, MIGRATED } from './migrate.js';
import { SchemaGuard } from './schema-guard.js';

const DEADLOCK_RETRY = { attempts: 8, initialDelayMs: 2, maxDelayMs: 128 };
const PING_LIMIT_MS = 3000;

const schemaless = (trx: object): Kysely<unknown> => trx as Kysely<unknown>;

export async function connect<Schema>(
  engine: Engine,
  migrations: readonly Migration[],
): Promise<Database<Schema>> {
  // Closed through the driver, which then explains a late query better than Kysely would.
  const driver = engine.dialect.createDriver();
  const guard = new SchemaGuard(engine, migrations);
  const db = new Kysely<Schema>({
    dialect: { ...engine.dialect, createDriver: () => driver },
    plugins: [guard],
  });
  const subscriptions = new Set<{ channel: string; listener: Listener }>();
  const outboxes = new WeakMap<object, Notification[]>();
  const writes = new Set<Promise<unknown>>();
  let closing: Promise<void> | undefined;

  const deliver: Receiver = (notification) => {
    // If this read fails, the connection was lost, and its return is announced as missed notifications.
    if (!notification || notification.channel === MIGRATED)
      guard.readSchema(schemaless(db)).catch(() => undefined);
    for (const subscription of [...subscriptions]) {
      const isMeant = !notification || notification.channel === subscription.channel;
      if (isMeant && subscriptions.has(subscription)) subscription.listener(notification?.payload);
    }
  };

  async function commitOnce<T>(work: (trx: Transaction<Schema>) => Promise<T>): Promise<T> {
    const outbox: Notification[] = [];
    const result = await db.transaction().execute(async (trx) => {
      outboxes.set(trx, outbox);
      const value = await work(trx).finally(() => outboxes.delete(trx));
      if (outbox.length > 0) await engine.publish(schemaless(trx), outbox);
      return value;
    });
    outbox.forEach(deliver);
    return result;
  }

  const commit = <T>(work: (trx: Transaction<Schema>) => Promise<T>): Promise<T> =>
    withRetries(() => commitOnce(work), {
      ...DEADLOCK_RETRY,
      retryError: (error) => engine.isDeadlock(error),
    });

  let unsubscribe: () => Promise<void>;
  try {
    if (!(await isUpToDate(schemaless(db), engine, migrations)))
      await commit((trx) => migrate(schemaless(trx), engine, migrations));
    unsubscribe = await engine.subscribe(deliver);
  } catch (error) {
    await driver.destroy();
    throw error;
  }

  return {
    kind: engine.kind,
    description: engine.description,
    db,
    write(work) {
      if (closing) return Promise.reject(closedDatabase());
      const guarded: typeof work = async (trx) => {
        // On PostgreSQL this would cost each write a round trip, and the notification comes at once.
        if (engine.kind === 'sqlite') await guard.readSchema(schemaless(trx));
        guard.throwIfSuperseded();
        return work(trx);
      };
      const write = commit(guarded).finally(() => writes.delete(write));
      writes.add(write);
      return write;
    },
    async sendAhead(trx, query) {
      const statement: Statement = { ...query, isUnread: true };
      await trx.executeQuery(statement);
    },
    notify(trx, channel, payload) {
      const outbox = outboxes.get(trx);
      if (!outbox) return Promise.reject(new Error('notify needs the open transaction that write gave.'));
      outbox.push({ channel, payload });
      return Promise.resolve();
    },
    listen(channel, listener) {
      const subscription = { channel, listener };
      subscriptions.add(subscription);
      return () => void subscriptions.delete(subscription);
    },
    async ping() {
      const onTimeout = (): Error =>
        new DatabaseUnavailable(`${engine.description} did not answer within ${PING_LIMIT_MS / 1000} s.`, {
          hint: 'Check that it runs, and is neither suspended nor overloaded.',
        });
      await withTimeLimit({ ms: PING_LIMIT_MS, onTimeout }, () =>
        sql`select version from schema_migrations limit 1`.execute(db),
      );
    },
    close: () =>
      (closing ??= Promise.allSettled(writes)
        .then(unsubscribe)
        .then(() => driver.destroy())),
  };
}
