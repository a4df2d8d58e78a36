import type { RunStatus, SessionStatus } from '@quarterdeck/coordinator-protocol';
import { type Actor, controlled, findSession, isBelow } from '../access.js';
import type { Engine, Limits } from '../engine.js';
import { HttpRefusal } from '../refusal.js';
import type { SessionRow } from '../store/schema.js';
import type { Step } from '../store/store.js';
import { finishRun, hasNotExecuted, type LockedRun, lockRun } from './finish.js';

export interface StopAnswer {
  session_id: string;
  status: SessionStatus | RunStatus;
  run_id?: string;
  message?: string;
  stopped_session_ids?: string[];
}

export function stopRun({ store, limits }: Engine, actor: Actor, runId: string): Promise<StopAnswer> {
  return store.step(async (step) => {
    await step.lockTreeOfRun(runId);
    const run = await lockRun(step, runId);
    if (!run) throw new HttpRefusal(404, 'Run not found');
    controlled(actor, await findSession(step.trx, run.session_id));
    return requestStop(step, limits, run);
  });
}

export function stopSession(
  { store, limits }: Engine,
  actor: Actor,
  sessionId: string,
  { descendants }: { descendants: boolean },
): Promise<StopAnswer> {
  return store.step(async (step) => {
    await step.lockTreeOfSession(sessionId);
    const session = controlled(actor, await findSession(step.trx, sessionId));
    const below = descendants
      ? await step.trx.selectFrom('sessions').selectAll().where(isBelow(session)).orderBy('seq').execute()
      : [];
    // All are halted before any is stopped, or a child's callback would wake its parent again.
    const halted = descendants || hasProcessOrWork(session) ? [session, ...below] : [];
    if (halted.length > 0) {
      const ids = halted.map((each) => each.session_id);
      await step.trx.updateTable('sessions').set({ halted: 1 }).where('session_id', 'in', ids).execute();
    }
    const answer = await stopOne(step, limits, session);
    if (!descendants) return answer;
    for (const descendant of below) await stopOne(step, limits, descendant);
    return { ...answer, stopped_session_ids: halted.filter(hasProcessOrWork).map((each) => each.session_id) };
  });
}

const hasProcessOrWork = ({ status }: SessionRow): boolean =>
  status !== 'finished' && status !== 'failed' && status !== 'stopped';

async function stopOne(step: Step, limits: Limits, session: SessionRow): Promise<StopAnswer> {
  const { session_id, status, runner_id } = session;
  if (!hasProcessOrWork(session)) return { session_id, status, message: `Session already ${status}` };
  // Newest first, so that none moves up to take the place of the active one.
  const open = await step.trx
    .selectFrom('runs')
    .select('run_id')
    .where('session_id', '=', session_id)
    .where('completed_at', 'is', null)
    .orderBy('seq', 'desc')
    .execute();
  let answer: StopAnswer | undefined;
  for (const { run_id } of open) {
    const run = await lockRun(step, run_id);
    if (run) answer = await requestStop(step, limits, run);
  }
  if (answer) return answer;
  if (status === 'idle') await orderStop(step, session_id, runner_id);
  return { session_id, status: 'stopping', message: 'The runner is told to end the idle process' };
}

/** Ends a run that is not executing, and asks the runner to end one that is. With a `fault`, that run will fail. */
export async function requestStop(
  step: Step,
  limits: Limits,
  run: LockedRun,
  fault?: string,
): Promise<StopAnswer> {
  const { run_id, session_id, status } = run;
  if (run.completed_at !== null) return { run_id, session_id, status, message: `Run already ${status}` };
  if (hasNotExecuted(run)) {
    await finishRun(step, limits, run, { status: 'stopped' });
    return { run_id, session_id, status: 'stopped', message: 'Run cancelled before execution' };
  }
  if (status !== 'stopping') {
    await step.trx
      .updateTable('runs')
      .set({ status: 'stopping', error: fault })
      .where('run_id', '=', run_id)
      .execute();
    await orderStop(step, session_id, run.runner_id);
  }
  return { run_id, session_id, status: 'stopping' };
}

async function orderStop(step: Step, sessionId: string, runnerId: string | null): Promise<void> {
  await step.trx
    .updateTable('sessions')
    .set({ status: 'stopping', runner_id: runnerId, stop_sent_at: null, stop_requested_at: step.now })
    .where('session_id', '=', sessionId)
    .execute();
  step.announce({ kind: 'session_updated', sessionId });
  if (runnerId !== null) step.announce({ kind: 'command', runnerId });
}
