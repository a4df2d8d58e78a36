import { AppError, clip, listSome } from '@quarterdeck/base';
import type { AgentConnection } from './connection.js';
import type { StartedAgent } from './start-agent.js';
import { type Choice, SessionOffer } from './wire/shapes.js';

/** Modes in which agents ask their client. Left alone, some have a model review their requests. */
const ASKING_MODES = ['default', 'workspace-write', 'read-only'];
const ASKING_MODES_WITHOUT_EDITS = ['read-only', 'default'];
const CATEGORIES = { mode: 'mode', model: 'model', effort: 'thought_level' };
const MOST_LISTED = 40;

type Kind = keyof typeof CATEGORIES;

interface Setting {
  choices: Choice[];
  request(value: string): [method: string, params: object];
}

/** Agents offer these as configuration options, and older ones through methods of their own. */
export function settingOf(
  kind: Kind,
  { configOptions = [], modes, models }: SessionOffer,
): Setting | undefined {
  if (kind === 'mode' && modes) {
    const choices = modes.availableModes.map(({ id }) => ({ value: id }));
    return { choices, request: (modeId) => ['session/set_mode', { modeId }] };
  }
  const option =
    configOptions.find(({ category }) => category === CATEGORIES[kind]) ??
    configOptions.find(({ id }) => id === kind || id.endsWith(`_${kind}`));
  if (option) {
    const request: Setting['request'] = (value) => [
      'session/set_config_option',
      { configId: option.id, value },
    ];
    return { choices: option.options, request };
  }
  if (kind !== 'model' || !models) return undefined;
  const choices = models.availableModels.map(({ modelId, name }) => ({ value: modelId, name }));
  return { choices, request: (modelId) => ['session/set_model', { modelId }] };
}

function chosen(kind: Kind, wanted: string, choices: Choice[], agentName: string): string {
  const isWanted = (text?: string): boolean => text?.toLowerCase() === wanted.trim().toLowerCase();
  const choice =
    choices.find(({ value }) => value === wanted) ??
    choices.find(({ value, name }) => isWanted(value) || isWanted(name));
  if (choice) return choice.value;
  const values = choices.map(({ value }) => value);
  const offered = listSome(values, MOST_LISTED);
  const hint = `${offered ? 'Choose one of these, or leave' : 'Leave'} \`${kind}\` out. The agent was not given the task.`;
  throw new AppError(
    'invalid_input',
    `The agent "${agentName}" has no ${kind} "${clip(wanted, 100)}". It offers: ${offered || 'none'}.`,
    { hint: kind === 'mode' ? 'Correct its profile.' : hint },
  );
}

function askingMode({ dialect, launch }: StartedAgent, offer: SessionOffer): string | undefined {
  const modes = dialect.modes ?? (launch.permissions.edit ? ASKING_MODES : ASKING_MODES_WITHOUT_EDITS);
  return modes.find((mode) => settingOf('mode', offer)?.choices.some(({ value }) => value === mode));
}

/** The model comes first, since the efforts and modes on offer depend on it. */
export async function setOptions(
  connection: AgentConnection,
  agent: StartedAgent,
  offer: SessionOffer,
  { model, effort }: { model?: string | null; effort?: string | null },
): Promise<void> {
  const set = async (kind: Kind, wanted: string | null | undefined): Promise<void> => {
    if (!wanted) return;
    const setting = settingOf(kind, offer);
    const value = chosen(kind, wanted, setting?.choices ?? [], agent.profile.name);
    const [method, params] = (setting as Setting).request(value);
    const answer = await connection.request(method, { sessionId: offer.sessionId, ...params });
    const { configOptions } = SessionOffer.parse(answer);
    if (configOptions?.length) offer = { ...offer, configOptions };
  };
  await set('model', model);
  await set('effort', effort);
  await set('mode', agent.profile.mode ?? askingMode(agent, offer));
}
