import {
  type Check,
  failedCheck,
  findProgram,
  isAppError,
  listSome,
  type ServiceContext,
  type Settings,
  stripTerminalEscapes,
} from '@quarterdeck/base';
import type { AgentProbe } from '../acp/probe.js';
import { presetOf, PRESETS } from '../presets/index.js';
import type { Preset } from '../presets/preset.js';
import { secretsOf } from './credentials.js';
import { inheritedEnvironment } from './environment.js';
import { limitsOf } from './limits.js';
import { adviceOnMissingProgram } from './preset-names.js';
import { profilesFile } from './profiles-file.js';
import { type ConfiguredAgent, configuredAgents } from './profiles.js';
import { startOnTrial } from './trial-start.js';

/**
 * Leaves time to end the agents within the doctor's own limit of 45 s.
 * @limit The time that `doctor` gives the agents to start. Then it ends them.
 */
const START_LIMIT_MS = 35_000;
const SHOWN_CHOICES = 12;

/** Starts all configured agents at once, sending no prompt. With none, it says which could be configured. */
export async function checkAgents(
  context: ServiceContext,
  signal: AbortSignal,
  limitMs = START_LIMIT_MS,
): Promise<Check[]> {
  const { settings, redactor } = context;
  let agents: ConfiguredAgent[];
  try {
    agents = configuredAgents(settings).filter(({ isAlias }) => !isAlias);
  } catch (error) {
    if (!isAppError(error)) throw error;
    return [failedCheck('agents', error)];
  }
  if (agents.length === 0) return [suggestPresets(settings)];
  for (const secret of agents.flatMap(secretsOf)) redactor.add(secret);

  const check = async (agent: ConfiguredAgent): Promise<Check> => {
    const name = `agent ${agent.name}`;
    const [program] = agent.command;
    const file = findProgram(program, agent.env.PATH ?? settings.env.PATH);
    if (!file) {
      const detail = `${program} is not ${program.includes('/') ? 'an executable file' : 'on PATH'}.`;
      return { name, status: 'error', detail, repair: adviceOnMissingProgram(agent) };
    }
    return startOnTrial(agent, context, signal, limitMs)
      .then((findings) => ({ name, ...judge(agent, file, findings, settings) }))
      .catch((error: unknown) => failedCheck(name, error));
  };
  return Promise.all(agents.map(check));
}

function listed(label: string, choices: string[]): string[] {
  return choices.length > 0 ? [`${label}: ${listSome(choices, SHOWN_CHOICES)}.`] : [];
}

function judge(
  agent: ConfiguredAgent,
  file: string,
  findings: AgentProbe,
  settings: Settings,
): Omit<Check, 'name'> {
  const { problem, name, version, models, efforts, warnings } = findings;
  const preset = presetOf(agent, name);
  const unset =
    agent.unset.length > 0 ? [`It should be passed ${agent.unset.join(', ')}, but there is no value.`] : [];
  const repair = [
    unset.length > 0 ? 'Set the value in the environment or in .env.' : 'Correct that, and run this again.',
    ...(preset && !preset.keys.some((key) => agent.env[key])
      ? [`A key may go in the environment or in .env: ${preset.keys.join(', ')}.`]
      : []),
  ].join(' ');
  if (problem) return { status: 'error', detail: [...unset, problem].join(' '), repair };

  const faults = [...unset, ...warnings];
  const sentences = new Set([
    ...faults,
    `${[preset?.title ?? name ?? 'An ACP agent', version].filter(Boolean).join(' ')}, at ${file}.`,
    ...listed('Models', models),
    ...listed('Efforts', efforts),
    ...(preset ? limitsOf(preset, { ...inheritedEnvironment(settings), ...agent.env }) : []),
  ]);
  const detail = stripTerminalEscapes([...sentences].join(' '));
  return faults.length > 0 ? { status: 'warning', detail, repair } : { status: 'ok', detail };
}

function suggestPresets(settings: Settings): Check {
  const isOnPath = (program: string): boolean => findProgram(program, settings.env.PATH) !== undefined;
  const present = PRESETS.filter(({ name, command }) => isOnPath(name) || isOnPath(command[0]));
  const names = (presets: readonly Preset[]): string[] => presets.map(({ name }) => name);
  const installs = present
    .filter(({ command }) => !isOnPath(command[0]))
    .map(({ install }) => `\`${install}\``);
  const advice =
    present.length > 0
      ? `Set AGENT_COMMAND=${names(present).join(',')}${installs.length > 0 ? `, and run ${installs.join(' and ')}` : ''}.`
      : `Set AGENT_COMMAND to a preset (${names(PRESETS).join(', ')}), and run this again to learn what to install.`;
  const seen = present.length > 0 ? ` On PATH: ${present.map(({ title }) => title).join(', ')}.` : '';
  return {
    name: 'agents',
    status: 'warning',
    detail: `No agent is configured, so only procedural blueprints run.${seen}`,
    repair: `${advice} Profiles go in ${profilesFile(settings)}.`,
  };
}
