import { visibleOwner, watchAccess } from '@quarterdeck/auth';
import { EventStream } from '@quarterdeck/http/server';
import { type Caller, ownerOf } from '../access.js';
import type { Dependencies } from '../dependencies.js';
import { eventsBetween, findEvent } from '../sessions/events.js';
import { listSessions, sessionsById } from '../sessions/read.js';
import type { Change } from '../store/changes.js';
import { MAX_PAGE } from './inputs.js';
import type { RouteRequest } from './request.js';

const CODES = {
  init: 'ini',
  session_created: 'scr',
  session_updated: 'sup',
  session_deleted: 'sdl',
  event: 'evt',
  run_failed: 'rfl',
};
type Message = [event: keyof typeof CODES, data: object];

async function messagesFor(deps: Dependencies, caller: Caller, change: Change): Promise<Message[]> {
  const { db } = deps.store;
  const owner = visibleOwner(caller);
  if (owner !== undefined && !('sessionId' in change && (await ownerOf(db, change.sessionId)) === owner))
    return [];
  switch (change.kind) {
    case 'session_created':
    case 'session_updated':
      return (await sessionsById(deps, caller, [change.sessionId])).map((session) => [
        change.kind,
        { session },
      ]);
    case 'session_deleted':
      return [['session_deleted', { session_id: change.sessionId, runs_deleted: change.runs }]];
    case 'event': {
      const event = await findEvent(db, change.sessionId, change.key);
      return event ? [['event', { data: event }]] : [];
    }
    case 'events':
      return (await eventsBetween(db, change)).map((event) => ['event', { data: event }]);
    case 'run_ended': {
      const run = db
        .selectFrom('runs')
        .select(['run_id', 'session_id', 'error'])
        .where('run_id', '=', change.runId);
      return change.abandoned ? (await run.execute()).map((failure) => ['run_failed', failure]) : [];
    }
    default:
      return [];
  }
}

async function initMessage(
  deps: Dependencies,
  caller: Caller,
  sessionId: string | undefined,
): Promise<Message> {
  if (sessionId !== undefined) return ['init', { sessions: await sessionsById(deps, caller, [sessionId]) }];
  const { sessions, next_offset } = await listSessions(deps, caller, { limit: MAX_PAGE, offset: 0 });
  return ['init', { sessions, next_offset }];
}

/** Streams changes as they happen, whichever coordinator made them. Another coordinator's may come after later ones of our own. */
export function streamSessions(
  deps: Dependencies,
  { c, caller, query }: RouteRequest<'GET /sse/sessions'>,
): Response {
  const { session_id, include_init } = query();
  const wantsInit = include_init && !c.req.header('last-event-id');
  const { outgoing } = c.env;
  const stream = new EventStream(outgoing);
  // The client learns the reason when it connects again.
  const stopWatching = watchAccess(caller, 'stream', () => outgoing.destroy());
  const watch = deps.store.feed.watch(
    (change) => 'sessionId' in change && (session_id === undefined || change.sessionId === session_id),
    { signal: stream.closed },
  );

  let sent = 0;
  const send = ([event, data]: Message): Promise<void> => {
    const id = `${Date.now()}-${CODES[event]}-${String(++sent % 1000).padStart(3, '0')}`;
    stream.send(data, { event, id });
    return stream.drained();
  };
  const forward = async (): Promise<void> => {
    if (wantsInit) await send(await initMessage(deps, caller, session_id));
    else stream.comment('connected');
    for (let changes = await watch.next(); changes.length > 0; changes = await watch.next()) {
      for (const change of changes) {
        for (const message of await messagesFor(deps, caller, change)) await send(message);
      }
    }
  };
  // After a failure the stream just ends, and the client connects again.
  void forward()
    .catch(() => undefined)
    .finally(() => {
      stopWatching();
      watch.end();
      stream.end();
    });
  return stream.response;
}
