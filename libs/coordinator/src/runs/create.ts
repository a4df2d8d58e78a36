import { countOf, isAppError } from '@quarterdeck/base';
import { type JsonObject, newId, type RunAccepted, type RunRequest } from '@quarterdeck/coordinator-protocol';
import type { Insertable, Kysely } from 'kysely';
import type * as z from 'zod';
import { type Actor, controlled, findSession, maySee, sha256 } from '../access.js';
import { planRun } from '../blueprints/index.js';
import { offerToResume, usableOffer } from '../catalogue.js';
import type { Engine, Limits } from '../engine.js';
import { HttpRefusal } from '../refusal.js';
import { loadRunners } from '../runners/known-runners.js';
import { fromJson, type Schema, type SessionRow, toJson } from '../store/schema.js';
import type { Step } from '../store/store.js';
import { demandsOfUnplaced, withAffinity } from './affinity.js';

type Request = z.output<typeof RunRequest>;
type NewRun = Insertable<Schema['runs']>;

interface Draft {
  run: NewRun;
  parent: SessionRow | undefined;
  /** The session's scope from now on. */
  scope: string | null;
  agentType: SessionRow['agent_type'];
}

const SESSION_ID = /^\w[\w.-]{0,99}$/;

/** Accepts a start or a resume: all of it is stored, or nothing. */
export async function createRun(engine: Engine, actor: Actor, given: Request): Promise<RunAccepted> {
  const { store, limits } = engine;
  const request = { ...given, parent_session_id: actor?.session_id ?? given.parent_session_id ?? null };
  const key = idempotencyOf(request);
  const earlier = await replay(store.db, key);
  if (earlier) return earlier;

  const draft = await draftRun(engine, actor, request);
  const { run_id, session_id } = Object.assign(draft.run, key);
  try {
    await store.step(async (step) => {
      if (request.type === 'start_session') await startSession(step, limits, actor, draft);
      else await resumeSession(step, actor, draft);
    });
  } catch (error) {
    // The same request may have come twice at once.
    const winner = await replay(store.db, key);
    if (winner) return winner;
    throw isAppError(error, 'conflict')
      ? new HttpRefusal(409, `Session '${session_id}' already exists`)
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
  throw new HttpRefusal(409, {
    error: 'idempotency_conflict',
    message: `This idempotency_key was used for a different request, in session ${run.session_id}.`,
    hint: 'Use a new key for new work.',
  });
}

/** Everything that needs no lock. */
async function draftRun(engine: Engine, actor: Actor, request: Request): Promise<Draft> {
  const { store, limits } = engine;
  const session = await sessionToResume(store.db, actor, request);
  const session_id = request.session_id ?? newId('ses');
  const parent = await parentOf(store.db, request);
  const agent_name = (session ? session.agent_name : request.agent_name) || null;
  const { blueprint, ownerDemands } =
    agent_name === null
      ? {}
      : await (session
          ? offerToResume(engine, agent_name, session.last_run_id)
          : usableOffer(engine, agent_name));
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
  if (engine.isLocal && agentType === 'autonomous') await requireAgent(store.db);

  const now = Date.now();
  const scope = toJson(plan.scope);
  const run: NewRun = {
    run_id,
    session_id,
    root_id: session?.root_id ?? parent?.root_id ?? session_id,
    type: request.type,
    status: 'pending',
    // Deeper than whoever may wait for it, so the two never compete for a slot.
    depth: Math.max(session?.depth ?? 0, parent ? parent.depth + 1 : 0),
    agent_name,
    parameters: JSON.stringify(request.parameters),
    project_dir: session?.project_dir ?? request.project_dir ?? (actor && parent?.project_dir),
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
  return { run, parent, scope, agentType };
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
  actor: Actor,
  request: Request,
): Promise<SessionRow | undefined> {
  const { type, session_id } = request;
  if (type === 'start_session') {
    if (SESSION_ID.test(session_id ?? 'none')) return undefined;
    throw new HttpRefusal(400, 'session_id must be 1 to 100 letters, digits, "_", "." or "-"');
  }
  if (!session_id) throw new HttpRefusal(400, 'session_id is required for resume_session');
  const session = await findSession(db, session_id);
  if (!session || !maySee(actor, session)) throw new HttpRefusal(404, `Session '${session_id}' not found`);
  if (session.agent_type === 'procedural') throw cannotResume(session, 'cannot be resumed');
  return controlled(actor, session);
}

async function parentOf(db: Kysely<Schema>, request: Request): Promise<SessionRow | undefined> {
  const { parent_session_id, session_id, execution_mode } = request;
  if (!parent_session_id) return undefined;
  const parent = await findSession(db, parent_session_id);
  if (!parent) throw unknownParent(parent_session_id);
  if (parent_session_id === session_id) throw new HttpRefusal(400, 'A session cannot be its own parent');
  if (execution_mode === 'async_callback' && parent.agent_type === 'procedural') {
    throw cannotResume(parent, 'cannot be called back');
  }
  return parent;
}

const unknownParent = (id: string): HttpRefusal => new HttpRefusal(404, `Parent session '${id}' not found`);

const cannotResume = ({ agent_name }: SessionRow, consequence: string): HttpRefusal =>
  new HttpRefusal(400, {
    error: 'procedural_agent_no_resume',
    message: `A procedural agent keeps no conversation, so it ${consequence}.`,
    agent_name,
  });

async function requireAgent(db: Kysely<Schema>): Promise<void> {
  const types = (await loadRunners(db)).flatMap(({ registration }) => [
    registration.executor?.type,
    ...(registration.executor_types ?? []),
  ]);
  if (types.includes('autonomous')) return;
  throw new HttpRefusal(400, {
    error: 'not_configured',
    message: 'This blueprint needs a coding agent, and none is configured.',
    hint: 'Set AGENT_COMMAND to an ACP agent, such as "gemini --acp". `orchestrator-mcp doctor` shows which are on PATH.',
  });
}

/** With the tree locked: the parent must still be there, and an agent that is being stopped starts nothing more. */
async function recheckParent({ trx }: Step, actor: Actor, parent: SessionRow, run: NewRun): Promise<void> {
  const current = await findSession(trx, parent.session_id);
  if (current?.path !== parent.path) throw unknownParent(parent.session_id);
  if (actor && current.halted)
    throw new HttpRefusal(409, 'Your session is being stopped, so it can start no more work');
  // Asking for a callback lifts an earlier stop of the tree.
  if (current.halted && current.status === 'finished' && run.callback_root_id)
    await trx
      .updateTable('sessions')
      .set({ halted: 0 })
      .where('session_id', '=', parent.session_id)
      .execute();
}

async function startSession(step: Step, limits: Limits, actor: Actor, draft: Draft): Promise<void> {
  const { run, parent } = draft;
  const { session_id, root_id } = run;
  if (parent) {
    await step.lock(root_id);
    await recheckParent(step, actor, parent, run);
    await checkRoom(step, limits, parent);
  }
  await step.writeTogether(
    step.trx.insertInto('sessions').values({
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
    step.trx.insertInto('runs').values(run),
  );
  step.announce({ kind: 'session_created', sessionId: session_id });
  step.announceWork(run.demands);
}

async function checkRoom(
  { trx }: Step,
  { maxDepth, maxDescendants }: Limits,
  parent: SessionRow,
): Promise<void> {
  const refuse = (message: string, hint: string): HttpRefusal =>
    new HttpRefusal(409, { error: 'limit_exceeded', message, hint });
  if (parent.depth >= maxDepth) {
    throw refuse(
      `Sessions may be nested ${countOf(maxDepth, 'level')} deep, and this one would be deeper.`,
      'Do the work in this session, or raise ORCHESTRATOR_MAX_DEPTH.',
    );
  }
  const { descendants } = await trx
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

async function resumeSession(step: Step, actor: Actor, { run, parent, scope }: Draft): Promise<void> {
  const { trx, now } = step;
  const { session_id, run_id } = run;
  await step.lock(run.root_id);
  if (parent) await recheckParent(step, actor, parent, run);
  const session = await trx
    .selectFrom('sessions')
    .innerJoin('runs', 'runs.run_id', 'sessions.last_run_id')
    .select(['runs.completed_at', 'hostname', 'executor_profile'])
    .where('sessions.session_id', '=', session_id)
    .where('sessions.root_id', '=', run.root_id)
    .executeTakeFirst();
  if (!session) throw new HttpRefusal(404, `Session '${session_id}' not found`);
  const isBusy = session.completed_at === null;
  const demands = withAffinity(run.demands, session);
  await step.writeTogether(
    trx.insertInto('runs').values({ ...run, demands, blocked: Number(isBusy) }),
    trx
      .updateTable('sessions')
      .set({
        scope,
        halted: 0,
        last_resumed_at: now,
        ...(isBusy ? {} : { status: 'pending', last_run_id: run_id }),
      })
      .where('session_id', '=', session_id),
  );
  step.announce({ kind: 'session_updated', sessionId: session_id });
  if (!isBusy) step.announceWork(demands);
}
