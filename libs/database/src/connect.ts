import { sleep } from '@quarterdeck/base';
import { Kysely, type Transaction } from 'kysely';
import type { Database, Listener, Migration } from './database.js';
import type { Engine, Notification, Receiver, Statement } from './engine.js';
import { closedDatabase } from './errors.js';
import { migrate } from './migrate.js';

const MAX_ATTEMPTS = 8;

const schemaless = (trx: object): Kysely<unknown> => trx as Kysely<unknown>;

export async function connect<Schema>(
  engine: Engine,
  migrations: readonly Migration[],
): Promise<Database<Schema>> {
  // Closed through the driver, which then explains a late query better than Kysely would.
  const driver = engine.dialect.createDriver();
  const db = new Kysely<Schema>({ dialect: { ...engine.dialect, createDriver: () => driver } });
  const subscriptions = new Set<{ channel: string; listener: Listener }>();
  const outboxes = new WeakMap<object, Notification[]>();
  const writes = new Set<Promise<unknown>>();
  let closing: Promise<void> | undefined;

  const deliver: Receiver = (notification) => {
    for (const subscription of [...subscriptions]) {
      const isMeant = !notification || notification.channel === subscription.channel;
      if (isMeant && subscriptions.has(subscription)) subscription.listener(notification?.payload);
    }
  };

  async function commit<T>(work: (trx: Transaction<Schema>) => Promise<T>, attempt = 1): Promise<T> {
    const outbox: Notification[] = [];
    let result: T;
    try {
      result = await db.transaction().execute(async (trx) => {
        outboxes.set(trx, outbox);
        const value = await work(trx).finally(() => outboxes.delete(trx));
        if (outbox.length > 0) await engine.publish(schemaless(trx), outbox);
        return value;
      });
    } catch (error) {
      if (attempt === MAX_ATTEMPTS || !engine.isDeadlock(error)) throw error;
      await sleep(Math.random() * 2 ** attempt);
      return commit(work, attempt + 1);
    }
    outbox.forEach(deliver);
    return result;
  }

  let unsubscribe: () => Promise<void>;
  try {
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
      const write = commit(work).finally(() => writes.delete(write));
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
    close: () =>
      (closing ??= Promise.allSettled(writes)
        .then(unsubscribe)
        .then(() => driver.destroy())),
  };
}
