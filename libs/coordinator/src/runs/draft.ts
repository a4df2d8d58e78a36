import { AppError } from '@quarterdeck/base';
import { type JsonObject, newId, type RunRequest } from '@quarterdeck/coordinator-protocol';
import type { Insertable, Kysely } from 'kysely';
import type * as z from 'zod';
import { type Caller, findSession, maySee, ownerOf, requireControl } from '../access.js';
import { planRun, preparationWarnings } from '../blueprints/index.js';
import { agentToResume, agentToStart } from '../catalogue.js';
import type { Dependencies } from '../dependencies.js';
import { invalidRequest, parentNotFound, sessionNotFound } from '../errors.js';
import { loadRunners } from '../runners/known-runners.js';
import { fromJson, toJson } from '../store/documents.js';
import type { Schema, SessionRow } from '../store/schema.js';
import { checkWorktreeOptions } from '../worktrees/options.js';
import { demandsOfUnplaced, isUnplaced } from './affinity.js';
import { startParametersOf } from './start-parameters.js';

export type Request = z.output<typeof RunRequest>;
export type NewRun = Insertable<Schema['runs']>;

export interface Draft {
  request: Request;
  run: NewRun;
  parent: SessionRow | undefined;
  /** The session's scope from now on. Undefined keeps the stored one. */
  scope: string | null | undefined;
  agentType: SessionRow['agent_type'];
}

const SESSION_ID = /^\w[\w.-]{0,99}$/;

/** Does all the checking and planning that needs no lock. */
export async function draftRun(deps: Dependencies, caller: Caller, request: Request): Promise<Draft> {
  const { store, limits } = deps;
  const session = await sessionToResume(store.db, caller, request);
  checkWorktreeOptions(request, session);
  const session_id = request.session_id ?? newId('ses');
  const parent = await parentOf(store.db, caller, request);
  const owner = (session ?? parent ?? caller).owner;
  if (parent && parent.owner !== owner && !caller.session) throw acrossOwners(parent, owner);
  if (!session && request.session_id) await refuseTakenId(store.db, request.session_id, owner);
  const agent_name = (session ? session.agent_name : request.agent_name) || null;
  const { blueprint, ownerDemands } =
    agent_name === null
      ? {}
      : await (session
          ? agentToResume(deps, agent_name, session.last_run_id)
          : agentToStart(deps, agent_name));
  const run_id = newId('run');
  const additional_demands =
    session && isUnplaced(session)
      ? await demandsOfUnplaced(store.db, session, request.additional_demands)
      : request.additional_demands;
  const plan = planRun({
    request: { ...request, additional_demands },
    blueprint,
    ids: { session_id, run_id },
    session,
    startParameters:
      session && blueprint?.parameters_schema ? await startParametersOf(store.db, session_id) : undefined,
    parentScope: fromJson<JsonObject>((session ?? parent)?.scope ?? null),
    ownerDemands,
  });
  const agentType = blueprint?.type ?? 'autonomous';
  if (agentType === 'procedural') refuseAgentOptions(agent_name, request);
  if (deps.isLocal && agentType === 'autonomous') await requireAgent(store.db);

  const now = Date.now();
  const scope = toJson(plan.scope);
  const wants_worktree = session?.wants_worktree ?? Number(request.worktree ?? false);
  const warnings = blueprint ? preparationWarnings(blueprint, wants_worktree === 1) : [];
  const own_warnings = warnings.length > 0 ? toJson(warnings) : null;
  const run: NewRun = {
    run_id,
    session_id,
    owner,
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
    wants_worktree,
    merge_target: typeof request.merge_target === 'boolean' ? Number(request.merge_target) : null,
    warnings: own_warnings,
    own_warnings,
    timeout_ms: blueprint?.timeout_seconds ? Math.ceil(blueprint.timeout_seconds * 1000) : limits.runMs,
    model: session && request.model,
    effort: session && request.effort,
    traceparent: caller.traceparent,
    created_at: now,
    timeout_at: now + limits.noMatchMs,
  };
  return { request, run, parent, scope: session && !request.scope ? undefined : scope, agentType };
}

function refuseAgentOptions(agent_name: string | null, request: Request): void {
  const given = (['model', 'effort', 'ask'] as const).filter((name) => request[name]).join(', ');
  if (!given) return;
  throw new AppError('invalid_input', `"${agent_name}" runs a script, which has no model and asks nothing.`, {
    hint: `Leave out ${given}, or choose an autonomous blueprint.`,
    reason: 'procedural_options',
    details: { agent_name },
  });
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

/** Only an admin sees two owners. The parent would be told the other's result. */
const acrossOwners = (parent: SessionRow, owner: string): AppError =>
  new AppError('invalid_input', `The session belongs to ${owner}, and the parent to ${parent.owner}.`, {
    hint: 'Resume it without a parent, or with one of the same owner.',
  });

/** All owners choose from the same ids. A namesake would inherit what a deleted session left on its runner. */
async function refuseTakenId(db: Kysely<Schema>, sessionId: string, owner: string): Promise<void> {
  if (((await ownerOf(db, sessionId)) ?? owner) === owner) return;
  throw new AppError('conflict', `The id '${sessionId}' cannot be used`, {
    hint: 'Choose another, or leave out session_id.',
  });
}

async function parentOf(
  db: Kysely<Schema>,
  caller: Caller,
  request: Request,
): Promise<SessionRow | undefined> {
  const { parent_session_id, session_id, execution_mode } = request;
  if (!parent_session_id) return undefined;
  const parent = await findSession(db, parent_session_id);
  if (!parent || !maySee(caller, parent)) throw parentNotFound(parent_session_id);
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
    hint: 'Set AGENT_COMMAND to claude, codex, gemini, opencode or the command of another ACP agent. `orchestrator-mcp doctor` shows which are on PATH.',
  });
}
