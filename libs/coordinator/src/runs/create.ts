import { AppError, countOf, isAppError } from '@quarterdeck/base';
import { type JsonObject, newId, type RunAccepted, type RunRequest } from '@quarterdeck/coordinator-protocol';
import type { Insertable, Kysely } from 'kysely';
import type * as z from 'zod';
import { type Caller, findSession, maySee, requireControl, sha256 } from '../access.js';
import { planRun } from '../blueprints/index.js';
import { agentToResume, agentToStart } from '../catalogue.js';
import type { Dependencies } from '../dependencies.js';
import { invalidRequest, parentNotFound, sessionNotFound } from '../errors.js';
import { loadRunners } from '../runners/known-runners.js';
import type { Limits } from '../settings.js';
import { fromJson, toJson } from '../store/documents.js';
import type { Schema, SessionRow } from '../store/schema.js';
import type { Transaction } from '../store/store.js';
import { demandsOfUnplaced, withAffinity } from './affinity.js';

type Request = z.output<typeof RunRequest>;
type NewRun = Insertable<Schema['runs']>;

interface Draft {
  run: NewRun;
  parent: SessionRow | undefined;
  /** The session's scope from now on. Undefined keeps the stored one. */
  scope: string | null | undefined;
  agentType: SessionRow['agent_type'];
}

const SESSION_ID = /^\w[\w.-]{0,99}$/;

/** Accepts a start or a resume: all of it is stored, or nothing. */
export async function createRun(deps: Dependencies, caller: Caller, given: Request): Promise<RunAccepted> {
  const { store, limits } = deps;
  const request = {
    ...given,
    parent_session_id: caller.session?.session_id ?? given.parent_session_id ?? null,
  };
  const key = idempotencyOf(request);
  const earlier = await replay(store.db, key);
  if (earlier) return earlier;

  const draft = await draftRun(deps, caller, request);
  const { run_id, session_id } = Object.assign(draft.run, key);
  try {
    await store.transaction(async (tx) => {
      if (request.type === 'start_session') await startSession(tx, limits, caller, draft);
      else await resumeSession(tx, caller, draft);
    });
  } catch (error) {
    // The same request may have come twice at once.
    const winner = await replay(store.db, key);
    if (winner) return winner;
    throw isAppError(error) && error.reason === 'duplicate_row'
      ? new AppError('conflict', `Session '${session_id}' already exists`, {
          hint: 'Resume it, or choose another id.',
        })
      : error;
  }
  return { run_id, session_id, status: 'pending' };
}

type Idempotency = { idempotency_key: string; request_hash: string } | undefined;

function idempotencyOf(request: Request): Idempotency {
  const { idempotency_key, parent_session_id, type, session_id, agent_name, project_dir, parameters } =
    request;
  if (!idempotency_key) return undefined;
  const sorted = Object.entries(parameters).sort(([a], [b]) => (a < b ? -1 : 1));
  // Otherwise a caller that asked for isolation would get a session without it.
  const isolation = request.worktree ? ['worktree'] : [];
  return {
    // Each parent has keys of its own.
    idempotency_key: `${parent_session_id ?? ''}/${idempotency_key}`,
    request_hash: sha256(JSON.stringify([type, session_id, agent_name, project_dir, sorted, ...isolation])),
  };
}

async function replay(db: Kysely<Schema>, key: Idempotency): Promise<RunAccepted | undefined> {
  if (!key) return undefined;
  const run = await db
    .selectFrom('runs')
    .select(['run_id', 'session_id', 'status', 'request_hash'])
    .where('idempotency_key', '=', key.idempotency_key)
    .executeTakeFirst();
  if (!run) return undefined;
  const { request_hash, ...accepted } = run;
  if (request_hash === key.request_hash) return { ...accepted, replayed: true };
  throw new AppError(
    'conflict',
    `This idempotency_key was used for a different request, in session ${run.session_id}.`,
    {
      hint: 'Use a new key for new work.',
      reason: 'idempotency_conflict',
    },
  );
}

/** Does all the checking and planning that needs no lock. */
async function draftRun(deps: Dependencies, caller: Caller, request: Request): Promise<Draft> {
  const { store, limits } = deps;
  const session = await sessionToResume(store.db, caller, request);
  const session_id = request.session_id ?? newId('ses');
  const parent = await parentOf(store.db, request);
  const agent_name = (session ? session.agent_name : request.agent_name) || null;
  const { blueprint, ownerDemands } =
    agent_name === null
      ? {}
      : await (session
          ? agentToResume(deps, agent_name, session.last_run_id)
          : agentToStart(deps, agent_name));
  const run_id = newId('run');
  const additional_demands =
    session?.hostname === null
      ? await demandsOfUnplaced(store.db, session, request.additional_demands)
      : request.additional_demands;
  const plan = planRun({
    request: { ...request, additional_demands },
    blueprint,
    ids: { session_id, run_id },
    session,
    startParameters:
      session && blueprint?.parameters_schema ? await startParametersOf(store.db, session) : undefined,
    parentScope: fromJson<JsonObject>((session ?? parent)?.scope ?? null),
    ownerDemands,
  });
  const agentType = blueprint?.type ?? 'autonomous';
  if (deps.isLocal && agentType === 'autonomous') await requireAgent(store.db);

  const now = Date.now();
  const scope = toJson(plan.scope);
  const run: NewRun = {
    run_id,
    session_id,
    root_id: session?.root_id ?? parent?.root_id ?? session_id,
    type: request.type,
    status: 'pending',
    // A run is deeper than the parent that may wait for it, so the two never compete for a slot.
    depth: Math.max(session?.depth ?? 0, parent ? parent.depth + 1 : 0),
    agent_name,
    parameters: JSON.stringify(request.parameters),
    project_dir: session?.project_dir ?? request.project_dir ?? (caller.session && parent?.project_dir),
    parent_session_id: parent?.session_id,
    execution_mode: request.execution_mode,
    callback_root_id: request.execution_mode === 'async_callback' ? parent?.root_id : null,
    demands: JSON.stringify(plan.demands),
    scope: request.scope || parent ? scope : null,
    blueprint: toJson(plan.resolvedBlueprint),
    wants_worktree: session?.wants_worktree ?? Number(request.worktree ?? false),
    timeout_ms: blueprint?.timeout_seconds ? Math.ceil(blueprint.timeout_seconds * 1000) : limits.runMs,
    created_at: now,
    timeout_at: now + limits.noMatchMs,
  };
  return { run, parent, scope: session && !request.scope ? undefined : scope, agentType };
}

async function startParametersOf(
  db: Kysely<Schema>,
  { session_id }: SessionRow,
): Promise<JsonObject | undefined> {
  const runs = db.selectFrom('runs').select('parameters').where('session_id', '=', session_id);
  const first = await runs.orderBy('seq').limit(1).executeTakeFirst();
  return first && fromJson<JsonObject>(first.parameters);
}

async function sessionToResume(
  db: Kysely<Schema>,
  caller: Caller,
  request: Request,
): Promise<SessionRow | undefined> {
  const { type, session_id } = request;
  if (type === 'start_session') {
    if (SESSION_ID.test(session_id ?? 'none')) return undefined;
    throw invalidRequest('session_id must be 1 to 100 letters, digits, "_", "." or "-"');
  }
  if (!session_id) throw invalidRequest('session_id is required for resume_session');
  const session = await findSession(db, session_id);
  if (!session || !maySee(caller, session)) throw sessionNotFound(session_id);
  if (session.agent_type === 'procedural') throw cannotResume(session, 'cannot be resumed');
  return requireControl(caller, session);
}

async function parentOf(db: Kysely<Schema>, request: Request): Promise<SessionRow | undefined> {
  const { parent_session_id, session_id, execution_mode } = request;
  if (!parent_session_id) return undefined;
  const parent = await findSession(db, parent_session_id);
  if (!parent) throw parentNotFound(parent_session_id);
  if (parent_session_id === session_id) throw invalidRequest('A session cannot be its own parent');
  if (execution_mode === 'async_callback' && parent.agent_type === 'procedural') {
    throw cannotResume(parent, 'cannot be called back');
  }
  return parent;
}

const cannotResume = ({ agent_name }: SessionRow, consequence: string): AppError =>
  new AppError('invalid_input', `A procedural agent keeps no conversation, so it ${consequence}.`, {
    hint: 'Start a new session instead.',
    reason: 'procedural_session',
    details: { agent_name },
  });

async function requireAgent(db: Kysely<Schema>): Promise<void> {
  const types = (await loadRunners(db)).flatMap(({ registration }) => [
    registration.executor?.type,
    ...(registration.executor_types ?? []),
  ]);
  // Without any type, the local runner has yet to register.
  if (types.length === 0 || types.includes('autonomous')) return;
  throw new AppError('not_configured', 'This blueprint needs a coding agent, and none is configured.', {
    reason: 'no_coding_agent',
    hint: 'Set AGENT_COMMAND to an ACP agent, such as "gemini --acp". `orchestrator-mcp doctor` shows which are on PATH.',
  });
}

/** Checks, with the tree locked, that the parent still exists, and that a calling agent is not being stopped. */
async function recheckParent(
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

async function startSession(tx: Transaction, limits: Limits, caller: Caller, draft: Draft): Promise<void> {
  const { run, parent } = draft;
  const { session_id, root_id } = run;
  if (parent) {
    await tx.lock(root_id);
    await recheckParent(tx, caller, parent, run);
    await checkTreeLimits(tx, limits, parent);
  }
  await tx.writeTogether(
    tx.db.insertInto('sessions').values({
      session_id,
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
      wants_worktree: run.wants_worktree,
      last_run_id: run.run_id,
      created_at: run.created_at,
    }),
    tx.db.insertInto('runs').values(run),
  );
  tx.announce({ kind: 'session_created', sessionId: session_id });
  tx.announceWork(run.demands);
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

async function resumeSession(tx: Transaction, caller: Caller, { run, parent, scope }: Draft): Promise<void> {
  const { db, now } = tx;
  const { session_id, run_id } = run;
  await tx.lock(run.root_id);
  if (parent) await recheckParent(tx, caller, parent, run);
  const session = await db
    .selectFrom('sessions')
    .innerJoin('runs', 'runs.run_id', 'sessions.last_run_id')
    .select(['runs.completed_at', 'hostname', 'executor_profile'])
    .where('sessions.session_id', '=', session_id)
    .where('sessions.root_id', '=', run.root_id)
    .executeTakeFirst();
  if (!session) throw sessionNotFound(session_id);
  const isBusy = session.completed_at === null;
  const demands = withAffinity(run.demands, session);
  await tx.writeTogether(
    db.insertInto('runs').values({ ...run, demands, blocked: Number(isBusy) }),
    db
      .updateTable('sessions')
      .set({
        scope,
        halted: 0,
        last_resumed_at: now,
        ...(isBusy ? {} : { status: 'pending', last_run_id: run_id }),
      })
      .where('session_id', '=', session_id),
  );
  tx.announce({ kind: 'session_updated', sessionId: session_id });
  if (!isBusy) tx.announceWork(demands);
}
