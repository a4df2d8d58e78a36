import { AppError, countOf } from '@quarterdeck/base';
import { type Caller, findSession } from '../access.js';
import { parentNotFound } from '../errors.js';
import { inheritSandbox, onMachineOf } from '../sandboxes/inherit.js';
import type { Limits } from '../settings.js';
import { budgetOf, refuseIfReached, withLimits } from '../spending/limits.js';
import { toJson } from '../store/documents.js';
import type { SessionRow } from '../store/schema.js';
import type { Transaction } from '../store/store.js';
import { optionsAfter } from '../worktrees/options.js';
import { promiseCallback } from './callbacks.js';
import type { Draft, NewRun } from './draft.js';
import { isLimited, withNeeds } from './needs.js';

/** Checks, with the tree locked, that the parent still exists, and that a calling agent is not being stopped. */
export async function recheckParent(
  { db }: Transaction,
  caller: Caller,
  parent: SessionRow,
  run: NewRun,
): Promise<void> {
  const current = await findSession(db, parent.session_id);
  if (current?.path !== parent.path) throw parentNotFound(parent.session_id);
  if (caller.session && current.halted)
    throw new AppError('conflict', 'Your session is being stopped, so it can start no more work', {
      hint: 'End your turn.',
    });
  // Asking for a callback lifts an earlier stop of the tree.
  if (current.halted && current.status === 'finished' && run.callback_root_id)
    await db.updateTable('sessions').set({ halted: 0 }).where('session_id', '=', parent.session_id).execute();
}

export async function startSession(
  tx: Transaction,
  limits: Limits,
  caller: Caller,
  draft: Draft,
): Promise<void> {
  const { request, run, parent } = draft;
  const { session_id, root_id } = run;
  if (parent) {
    await tx.lock(root_id);
    await recheckParent(tx, caller, parent, run);
    await checkTreeLimits(tx, limits, parent);
  }
  const budget = parent && (await budgetOf(tx.db, parent));
  if (budget) refuseIfReached(budget);
  const inherited = parent && (await inheritSandbox(tx.db, parent.session_id));
  const options = {
    title: request.title,
    reference: request.reference,
    model: request.model,
    effort: request.effort,
    ask: Number(request.ask ?? false),
    limits: withLimits(null, caller, request),
    wants_worktree: run.wants_worktree,
    worktree_options: run.wants_worktree ? await optionsAfter(tx.db, null, request, parent) : null,
    sandbox: null,
    inherited_sandbox: toJson(inherited),
  };
  const placed = inherited ? onMachineOf(inherited, run.demands) : run.demands;
  const demands = withNeeds(placed, run, options, options.limits !== null || isLimited(budget));
  await tx.writeTogether(
    tx.db.insertInto('sessions').values({
      ...options,
      session_id,
      owner: run.owner,
      status: 'pending',
      parent_session_id: run.parent_session_id,
      root_id,
      // The run's id keeps a session from inheriting the descendants of a deleted namesake.
      path: `${parent?.path ?? ''}${run.run_id}/`,
      depth: run.depth,
      agent_name: run.agent_name,
      agent_type: draft.agentType,
      project_dir: run.project_dir,
      scope: draft.scope,
      last_run_id: run.run_id,
      created_at: run.created_at,
    }),
    tx.db.insertInto('runs').values({ ...run, demands }),
    promiseCallback(tx, run),
  );
  tx.announce({ kind: 'session_created', sessionId: session_id });
  tx.announceWork(demands);
}

async function checkTreeLimits(
  { db }: Transaction,
  { maxDepth, maxDescendants }: Limits,
  parent: SessionRow,
): Promise<void> {
  const refuse = (message: string, hint: string): AppError =>
    new AppError('limit_exceeded', message, { hint, reason: 'tree_limit' });
  if (parent.depth >= maxDepth) {
    throw refuse(
      `Sessions may be nested ${countOf(maxDepth, 'level')} deep, and this one would be deeper.`,
      'Do the work in this session, or raise ORCHESTRATOR_MAX_DEPTH.',
    );
  }
  const { descendants } = await db
    .selectFrom('sessions')
    .select(({ fn }) => fn.countAll<number>().as('descendants'))
    .where('root_id', '=', parent.root_id)
    .where('depth', '>', 0)
    .executeTakeFirstOrThrow();
  if (descendants >= maxDescendants) {
    throw refuse(
      `The root session ${parent.root_id} has reached its limit of ${countOf(maxDescendants, 'descendant')}.`,
      'Resume one of them, delete finished ones, or raise ORCHESTRATOR_MAX_DESCENDANTS.',
    );
  }
}
