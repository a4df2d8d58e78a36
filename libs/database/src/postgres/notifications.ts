import { randomUUID } from 'node:crypto';
import { isRecord, parseJson, sleep, waitAtMost, withRetries } from '@quarterdeck/base';
import { sql } from 'kysely';
import pg from 'pg';
import type { Engine, Receiver } from '../engine.js';
import { explainPostgres, type ServerName } from './errors.js';

const MAX_MESSAGE_BYTES = 7_999;
const PING_MS = 10_000;
const RECONNECT = { initialDelayMs: 25, maxDelayMs: 1_000, retryError: () => true };

/** Every channel shares one LISTEN, named like the schema, on a connection of its own. */
export function postgresNotifications(
  config: pg.ClientConfig,
  schema: string,
  server: ServerName,
): Pick<Engine, 'publish' | 'subscribe'> {
  const origin = randomUUID();
  const topic = pg.escapeIdentifier(schema);

  async function listen(receive: Receiver): Promise<{ client: pg.Client; ended: Promise<unknown> }> {
    const client = new pg.Client({ ...config, query_timeout: PING_MS });
    const ended = new Promise((resolve) => client.on('error', resolve).on('end', () => resolve(undefined)));
    client.on('notification', ({ payload: text = '' }) => {
      const message = parseJson(text);
      if (!isRecord(message) || message.origin === origin || typeof message.channel !== 'string') return;
      receive({ channel: message.channel, payload: message.payload as string | undefined });
    });
    try {
      await client.connect();
      await client.query(`listen ${topic}`);
    } catch (error) {
      void client.end();
      throw explainPostgres(error, server);
    }
    // Only a query shows that the server has vanished without closing the connection.
    const ping = setInterval(() => void client.query('select 1').catch(() => client.end()), PING_MS);
    return { client, ended: ended.finally(() => clearInterval(ping)) };
  }

  return {
    async publish(trx, notifications) {
      for (const [index, { channel, payload }] of notifications.entries()) {
        // The index keeps PostgreSQL from folding equal messages into one.
        const whole = JSON.stringify({ origin, index, channel, payload });
        const fits = Buffer.byteLength(whole) <= MAX_MESSAGE_BYTES;
        const message = fits ? whole : JSON.stringify({ origin, index, channel });
        await sql.raw(`notify ${topic}, ${pg.escapeLiteral(message)}`).execute(trx);
      }
    },

    async subscribe(receive) {
      const stopping = new AbortController();
      let current = await listen(receive);
      const keepListening = async (): Promise<void> => {
        const { signal } = stopping;
        for (;;) {
          await current.ended;
          void current.client.end();
          await sleep(RECONNECT.initialDelayMs, signal);
          current = await withRetries(() => listen(receive), { ...RECONNECT, signal });
          if (signal.aborted) return current.client.end();
          receive(undefined);
        }
      };
      // It rejects only once it is stopped.
      keepListening().catch(() => undefined);
      return () => {
        stopping.abort();
        return waitAtMost(current.client.end(), 1_000);
      };
    },
  };
}
