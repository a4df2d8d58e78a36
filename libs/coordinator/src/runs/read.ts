import type { Run, RunStatus } from '@quarterdeck/coordinator-protocol';
import { type Actor, findSession, isBelow, maySee } from '../access.js';
import type { Engine } from '../engine.js';
import { HttpRefusal } from '../refusal.js';
import type { WatchOptions } from '../store/changes.js';
import type { RunRow } from '../store/schema.js';
import { runView } from '../store/views.js';
import { waitingReasons } from './waiting-reason.js';

export interface RunFilter {
  status?: RunStatus;
  session_id?: string;
  limit: number;
  offset: number;
}

/** Returns as soon as the run is final, or else when the wait is over. */
export async function getRun(engine: Engine, actor: Actor, runId: string, wait: WatchOptions): Promise<Run> {
  const { db, feed } = engine.store;
  const read = async (): Promise<RunRow> => {
    const run = await db.selectFrom('runs').selectAll().where('run_id', '=', runId).executeTakeFirst();
    const session = run && actor && (await findSession(db, run.session_id));
    if (!run || (actor && !(session && maySee(actor, session)))) throw new HttpRefusal(404, 'Run not found');
    return run;
  };
  const run = await feed.readUntil(read, ({ completed_at }) => completed_at !== null, {
    ...wait,
    wakeOn: (change) => change.kind === 'run_ended' && change.runId === runId,
  });
  return { ...runView(run), waiting_reason: (await waitingReasons(engine, [run]))(run) };
}

/** The newest that fit the filter, oldest first. */
export async function listRuns(engine: Engine, actor: Actor, filter: RunFilter): Promise<Run[]> {
  const { db } = engine.store;
  let query = db.selectFrom('runs').selectAll();
  if (filter.status) query = query.where('status', '=', filter.status);
  if (filter.session_id) query = query.where('session_id', '=', filter.session_id);
  if (actor)
    query = query.where(
      'session_id',
      'in',
      db.selectFrom('sessions').select('session_id').where(isBelow(actor)),
    );
  const runs = await query.orderBy('seq', 'desc').limit(filter.limit).offset(filter.offset).execute();
  const reasonOf = await waitingReasons(engine, runs);
  return runs.reverse().map((run) => ({ ...runView(run), waiting_reason: reasonOf(run) }));
}
