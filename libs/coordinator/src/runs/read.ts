import type { Run, RunStatus } from '@quarterdeck/coordinator-protocol';
import { type Caller, findSession, isOperator, listableBy, maySee } from '../access.js';
import type { Dependencies } from '../dependencies.js';
import { runNotFound } from '../errors.js';
import type { WatchOptions } from '../store/changes.js';
import { bytesIn, fitPage, type PageEnd, type PageRequest } from '../store/paging.js';
import type { RunRow } from '../store/schema.js';
import { RUN_VIEW_COLUMNS, runView } from '../store/views.js';
import { waitingReasons } from './waiting-reason.js';

export interface RunFilter extends PageRequest {
  status?: RunStatus;
  session_id?: string;
}

/** Returns as soon as the run is final, or else when the wait is over. */
export async function getRun(
  deps: Dependencies,
  caller: Caller,
  runId: string,
  wait: WatchOptions,
): Promise<Run> {
  const { db, feed } = deps.store;
  const read = async (): Promise<RunRow> => {
    const run = await db.selectFrom('runs').selectAll().where('run_id', '=', runId).executeTakeFirst();
    if (run && isOperator(caller)) return run;
    const session = run && (await findSession(db, run.session_id));
    if (!run || !session || !maySee(caller, session)) throw runNotFound();
    return run;
  };
  const run = await feed.readUntil(read, ({ completed_at }) => completed_at !== null, {
    ...wait,
    wakeOn: (change) => change.kind === 'run_ended' && change.runId === runId,
  });
  return { ...runView(run), waiting_reason: (await waitingReasons(deps, [run]))(run) };
}

/** The newest that fit the filter, oldest first. */
export async function listRuns(
  deps: Dependencies,
  caller: Caller,
  filter: RunFilter,
): Promise<{ runs: Run[] } & PageEnd> {
  const { db } = deps.store;
  let query = db.selectFrom('runs').orderBy('seq', 'desc');
  if (filter.status) query = query.where('status', '=', filter.status);
  if (filter.session_id) query = query.where('session_id', '=', filter.session_id);
  for (const condition of listableBy(caller))
    query = query.where('session_id', 'in', db.selectFrom('sessions').select('session_id').where(condition));
  const size = bytesIn('parameters', 'report', 'error', 'project_dir', 'demands');
  const { limit, offset, next_offset } = await fitPage(filter, (page) =>
    query.select(size).limit(page.limit).offset(page.offset).execute(),
  );
  const rows = await query
    .select([...RUN_VIEW_COLUMNS, 'blocked', 'depth'])
    .limit(limit)
    .offset(offset)
    .execute();
  const reasonOf = await waitingReasons(deps, rows);
  return {
    runs: rows.reverse().map((run) => ({ ...runView(run), waiting_reason: reasonOf(run) })),
    next_offset,
  };
}
