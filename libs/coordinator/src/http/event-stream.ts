import type { Context } from 'hono';
import { streamSSE } from 'hono/streaming';
import * as z from 'zod';
import type { Engine } from '../engine.js';
import { findEvent } from '../sessions/events.js';
import { listSessions, sessionsById } from '../sessions/read.js';
import type { Change } from '../store/changes.js';
import { hangUpSignal, type HttpEnv, MAX_PAGE, queryOf, requireOperator } from './request.js';

const CODES = {
  init: 'ini',
  session_created: 'scr',
  session_updated: 'sup',
  session_deleted: 'sdl',
  event: 'evt',
  run_failed: 'rfl',
};
type Message = [event: keyof typeof CODES, data: object];

const KEEP_ALIVE_MS = 30_000;
const StreamQuery = z.object({
  session_id: z.string().optional(),
  include_init: z.stringbool().default(true),
});

async function messageFor(engine: Engine, change: Change): Promise<Message | undefined> {
  const { db } = engine.store;
  switch (change.kind) {
    case 'session_created':
    case 'session_updated': {
      const [session] = await sessionsById(engine, undefined, [change.sessionId]);
      return session && [change.kind, { session }];
    }
    case 'session_deleted':
      return ['session_deleted', { session_id: change.sessionId, runs_deleted: change.runs }];
    case 'event': {
      const event = await findEvent(db, change.sessionId, change.key);
      return event && ['event', { data: event }];
    }
    case 'run_ended': {
      const run = db
        .selectFrom('runs')
        .select(['run_id', 'session_id', 'error'])
        .where('run_id', '=', change.runId);
      const failure = change.abandoned ? await run.executeTakeFirst() : undefined;
      return failure && ['run_failed', failure];
    }
    default:
      return undefined;
  }
}

/** Changes as they happen, whichever coordinator made them. Nothing is replayed. */
export function streamSessions(engine: Engine, context: Context<HttpEnv>): Response {
  requireOperator(context);
  const { session_id, include_init } = queryOf(context, StreamQuery);
  const watch = engine.store.feed.watch(
    (change) => 'sessionId' in change && (session_id === undefined || change.sessionId === session_id),
    { signal: hangUpSignal(context) },
  );
  const current = async (): Promise<object[]> =>
    session_id === undefined
      ? (await listSessions(engine, undefined, { limit: MAX_PAGE, offset: 0 })).sessions
      : sessionsById(engine, undefined, [session_id]);

  return streamSSE(context, async (stream) => {
    const keepAlive = setInterval(() => void stream.write(': keep-alive\n\n'), KEEP_ALIVE_MS);
    let sent = 0;
    const send = ([event, data]: Message): Promise<void> => {
      keepAlive.refresh();
      const id = `${Date.now()}-${CODES[event]}-${String(++sent % 1000).padStart(3, '0')}`;
      return stream.writeSSE({ id, event, data: JSON.stringify(data) });
    };
    try {
      if (include_init && !context.req.header('last-event-id'))
        await send(['init', { sessions: await current() }]);
      else await stream.write(': connected\n\n');
      for (let changes = await watch.next(); changes.length > 0; changes = await watch.next()) {
        for (const change of changes) {
          const message = await messageFor(engine, change);
          if (message) await send(message);
        }
      }
    } catch {
      // The stream ends, and the client connects again and gets a proper answer.
    } finally {
      clearInterval(keepAlive);
      watch.end();
    }
  });
}
