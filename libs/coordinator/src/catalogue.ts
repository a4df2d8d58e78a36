import { clip, nearestNames } from '@quarterdeck/base';
import type { Blueprint, Demands } from '@quarterdeck/coordinator-protocol';
import { builtInBlueprints } from './blueprints/built-in.js';
import { profileBlueprint, runnerAgentBlueprint } from './blueprints/index.js';
import type { Engine } from './engine.js';
import { HttpRefusal } from './refusal.js';
import { type KnownRunner, loadRunners } from './runners/known-runners.js';
import { fromJson } from './store/schema.js';

export interface Offer {
  blueprint: Blueprint;
  /** Ties the agent to the runner that owns it. */
  ownerDemands?: Demands;
}

function offersOf({ registration }: KnownRunner): Offer[] {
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
export async function listBlueprints({ library, store }: Engine): Promise<Blueprint[]> {
  const offered = (await loadRunners(store.db)).flatMap(offersOf).map((offer) => offer.blueprint);
  const byName = new Map<string, Blueprint>();
  for (const blueprint of [...(await library.list()), ...offered]) {
    if (!byName.has(blueprint.name)) byName.set(blueprint.name, blueprint);
  }
  return [...byName.values()];
}

export async function findOffer(
  { library, store }: Engine,
  name: string,
  raw = false,
): Promise<Offer | undefined> {
  const blueprint = await library.find(name, { raw });
  if (blueprint) return { blueprint };
  return (await loadRunners(store.db)).flatMap(offersOf).find((offer) => offer.blueprint.name === name);
}

/** A broken blueprint is refused when its run is planned, with the file and the cause. */
const isUsable = ({ blueprint }: Offer): boolean =>
  blueprint.status === 'active' || Boolean(blueprint.problem);

/** The agent of a session whose last run is given. A built-in one serves its sessions after files have replaced it. */
export async function offerToResume(engine: Engine, name: string, lastRunId: string): Promise<Offer> {
  const offer = await findOffer(engine, name);
  if (offer && isUsable(offer)) return offer;
  const builtIn = offer ? undefined : builtInBlueprints().find((blueprint) => blueprint.name === name);
  if (builtIn) {
    const runs = engine.store.db.selectFrom('runs').select('blueprint');
    const last = await runs.where('run_id', '=', lastRunId).executeTakeFirst();
    // Only files have dates. The built-in one may permit more than a deleted namesake did.
    if (fromJson<Blueprint>(last?.blueprint ?? null)?.created_at === '') return { blueprint: builtIn };
  }
  throw new HttpRefusal(400, {
    error: 'unknown_agent',
    message: `This session's agent "${name}" is ${offer ? 'disabled' : 'no longer offered'}.`,
    hint: `${offer ? 'Remove its .disabled file' : 'Restore its files or start the runner that has its profile'}, or start a new session.`,
    agent_name: name,
  });
}

/** The agent of that name, or a refusal that names those that can be started. */
export async function usableOffer(engine: Engine, name: string): Promise<Offer> {
  const offer = await findOffer(engine, name);
  if (offer && isUsable(offer)) return offer;
  const active = (await listBlueprints(engine)).filter(({ status }) => status === 'active');
  const valid = nearestNames(
    name,
    active.map((blueprint) => blueprint.name),
    20,
  );
  const fault = offer ? `The agent "${name}" is disabled.` : `No agent is named "${clip(name, 100)}".`;
  throw new HttpRefusal(400, {
    error: 'unknown_agent',
    message: `${fault} Available: ${valid.join(', ') || 'none'}.`,
    hint: 'Use one of these. list_agent_blueprints describes them.',
    agent_name: name,
    valid_agents: valid,
  });
}
