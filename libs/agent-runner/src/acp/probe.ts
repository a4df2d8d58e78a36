import { withTimeLimit } from '@quarterdeck/base';
import type { AgentCommand } from '../executor.js';
import type { AgentListener } from './connection.js';
import { explainFailure, howToSignIn, needsSignIn, silentFor } from './failure.js';
import { settingOf, setOptions } from './options.js';
import { signInMethod } from './session.js';
import { type Place, StartedAgent } from './start-agent.js';
import { SessionOffer } from './wire/shapes.js';

export interface AgentProbe {
  /** Why a turn would fail before its prompt. */
  problem?: string;
  name?: string;
  version?: string;
  models: string[];
  efforts: string[];
  warnings: string[];
}

const IGNORING: AgentListener = {
  onUpdate: () => undefined,
  onLateError: () => undefined,
  onLoss: () => undefined,
  onPermission: () => Promise.resolve({ outcome: { outcome: 'cancelled' } }),
  onQuestion: () => Promise.resolve({ action: 'decline' }),
};

async function openSession(agent: StartedAgent): Promise<Partial<AgentProbe>> {
  const connection = await agent.connect(IGNORING);
  const { launch, preset, setUp } = agent;
  const warnings = [...(setUp.warnings ?? [])];
  let offer: SessionOffer;
  try {
    const params = { cwd: launch.cwd, mcpServers: [], _meta: setUp.sessionMeta };
    offer = SessionOffer.parse(await connection.request('session/new', params));
  } catch (error) {
    // Signing in would store the key, and a check changes nothing. The first turn will do it.
    if (needsSignIn(error) && signInMethod(connection, agent)) return { warnings };
    throw error;
  }
  await setOptions(connection, agent, offer, {});
  if (preset?.hasLogin && !preset.keys.some((key) => launch.env[key]) && !preset.hasLogin(launch.env))
    warnings.push(`No key or login was found, so its first prompt may fail. ${howToSignIn(agent)}.`);
  const offered = (kind: 'model' | 'effort'): string[] =>
    settingOf(kind, offer)?.choices.map(({ value }) => value) ?? [];
  return { models: offered('model'), efforts: offered('effort'), warnings };
}

/** Starts an agent as a turn would and opens a session, but sends no prompt. It never rejects. */
export async function probeAgent(profile: AgentCommand, place: Place, limitMs: number): Promise<AgentProbe> {
  const agent = new StartedAgent(profile, place);
  const limit = { ms: limitMs, signal: place.signal, onTimeout: () => silentFor(limitMs) };
  const found = await withTimeLimit(limit, () => openSession(agent)).catch(async (error: unknown) => {
    if (agent.connection?.isClosed) await agent.connection.process.awaitEnd();
    return { problem: explainFailure(error, agent, place.redactor) };
  });
  agent.connection?.close();
  return { ...agent.connection?.initialized?.agentInfo, models: [], efforts: [], warnings: [], ...found };
}
