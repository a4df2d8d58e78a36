import { AppError, clip, nearestNames } from '@quarterdeck/base';
import type { Blueprint, Demands } from '@quarterdeck/coordinator-protocol';
import { builtInBlueprints } from './blueprints/built-in.js';
import { profileBlueprint, runnerAgentBlueprint } from './blueprints/index.js';
import type { Dependencies } from './dependencies.js';
import { type KnownRunner, loadRunners } from './runners/known-runners.js';
import { fromJson } from './store/documents.js';

export interface KnownAgent {
  blueprint: Blueprint;
  /** Ties the agent to the runner that owns it. */
  ownerDemands?: Demands;
}

function agentsOf({ registration }: KnownRunner): KnownAgent[] {
  const { hostname, project_dir, executor_profile, profiles, agents } = registration;
  return [
    ...(profiles ?? []).map((profile) => ({ blueprint: profileBlueprint(profile) })),
    ...(agents ?? []).map((agent) => ({
      blueprint: runnerAgentBlueprint(agent),
      ownerDemands: { hostname, project_dir, executor_profile },
    })),
  ];
}

/** The files' blueprints, then those that runners offer. The first of a name counts. */
export async function listBlueprints({ library, store }: Dependencies): Promise<Blueprint[]> {
  const offered = (await loadRunners(store.db)).flatMap(agentsOf).map((agent) => agent.blueprint);
  const byName = new Map<string, Blueprint>();
  for (const blueprint of [...(await library.list()), ...offered]) {
    if (!byName.has(blueprint.name)) byName.set(blueprint.name, blueprint);
  }
  return [...byName.values()];
}

export async function findAgent(
  { library, store }: Dependencies,
  name: string,
  raw = false,
): Promise<KnownAgent | undefined> {
  const blueprint = await library.find(name, { raw });
  if (blueprint) return { blueprint };
  return (await loadRunners(store.db)).flatMap(agentsOf).find((agent) => agent.blueprint.name === name);
}

/** A broken blueprint is refused when its run is planned, with the file and the cause. */
const isUsable = ({ blueprint }: KnownAgent): boolean =>
  blueprint.status === 'active' || Boolean(blueprint.problem);

/** Finds the agent of a session. A built-in blueprint still serves its sessions after files have replaced it. */
export async function agentToResume(
  deps: Dependencies,
  name: string,
  lastRunId: string,
): Promise<KnownAgent> {
  const agent = await findAgent(deps, name);
  if (agent && isUsable(agent)) return agent;
  const builtIn = agent ? undefined : builtInBlueprints().find((blueprint) => blueprint.name === name);
  if (builtIn) {
    const runs = deps.store.db.selectFrom('runs').select('blueprint');
    const last = await runs.where('run_id', '=', lastRunId).executeTakeFirst();
    // An empty date shows that the session ran the built-in blueprint. That may permit more than a deleted file did.
    if (fromJson<Blueprint>(last?.blueprint ?? null)?.created_at === '') return { blueprint: builtIn };
  }
  throw new AppError(
    'not_found',
    `This session's agent "${name}" is ${agent ? 'disabled' : 'no longer offered'}.`,
    {
      hint: `${agent ? 'Remove its .disabled file' : 'Restore its files or start the runner that has its profile'}, or start a new session.`,
      reason: 'unknown_agent',
      details: { agent_name: name },
    },
  );
}

/** The agent of that name, or an error that names those that can be started, nearest first. */
export async function agentToStart(deps: Dependencies, name: string): Promise<KnownAgent> {
  const agent = await findAgent(deps, name);
  if (agent && isUsable(agent)) return agent;
  const active = (await listBlueprints(deps)).filter(({ status }) => status === 'active');
  const names = active.map((blueprint) => blueprint.name);
  const valid = [...new Set([...nearestNames(name, names), ...names])].slice(0, 20);
  const shown = clip(name, 100);
  const fault = agent ? `The agent "${shown}" is disabled.` : `No agent is named "${shown}".`;
  throw new AppError('not_found', `${fault} Available: ${valid.join(', ') || 'none'}.`, {
    hint: 'Use one of these. list_agent_blueprints describes them.',
    reason: 'unknown_agent',
    details: { agent_name: shown, valid_agents: valid },
  });
}
