import { type Check, findProgram, isAppError, type Settings } from '@quarterdeck/base';
import { adviceOnMissingProgram } from './preset-names.js';
import { profilesFile } from './profiles-file.js';
import { type ConfiguredAgent, configuredAgents } from './profiles.js';

/** `adapter` is the package that makes a program speak ACP. */
const KNOWN_AGENTS = [
  { program: 'claude-agent-acp', command: 'claude-agent-acp' },
  { program: 'codex-acp', command: 'codex-acp' },
  { program: 'gemini', command: 'gemini --acp' },
  { program: 'claude', command: 'claude-agent-acp', adapter: '@agentclientprotocol/claude-agent-acp' },
  { program: 'codex', command: 'codex-acp', adapter: '@agentclientprotocol/codex-acp' },
];

const GEMINI_TRUST =
  'Gemini uses MCP servers, and so can delegate, only in a folder that it trusts: run `gemini` there once and trust the folder, or add --skip-trust to trust every project.';

/** Whether the configured agents can be started, or else which ones could be configured. It starts none. */
export function checkAgents(settings: Settings): Promise<Check[]> {
  try {
    const agents = configuredAgents(settings).filter(({ isAlias }) => !isAlias);
    return Promise.resolve(
      agents.length > 0 ? agents.map((agent) => checkAgent(agent, settings)) : [suggestAgents(settings)],
    );
  } catch (error) {
    if (!isAppError(error)) throw error;
    return Promise.resolve([{ name: 'agents', status: 'error', detail: error.message, repair: error.hint }]);
  }
}

function dependsOnFolderTrust({ command, env }: ConfiguredAgent, settings: Settings): boolean {
  const trustsAll = env.GEMINI_CLI_TRUST_WORKSPACE ?? settings.env.GEMINI_CLI_TRUST_WORKSPACE;
  const isGemini = command.some((word) => /(^|\/)gemini(-cli)?(@[^/]*)?$/.test(word));
  return isGemini && !command.includes('--skip-trust') && trustsAll !== 'true';
}

function checkAgent(agent: ConfiguredAgent, settings: Settings): Check {
  const { name, command, env, unset } = agent;
  const [program] = command;
  const found = findProgram(program, env.PATH ?? settings.env.PATH);
  const check = { name: `agent ${name}` };
  if (!found) {
    return {
      ...check,
      status: 'error',
      detail: `${program} is not ${program.includes('/') ? 'an executable file' : 'on PATH'}.`,
      repair: adviceOnMissingProgram(agent),
    };
  }
  const detail = dependsOnFolderTrust(agent, settings) ? `${found}. ${GEMINI_TRUST}` : found;
  if (unset.length === 0) return { ...check, status: 'ok', detail };
  return {
    ...check,
    status: 'warning',
    detail: `It should be passed ${unset.join(', ')}, but there is no value.`,
    repair: 'Set the value in the environment or in .env.',
  };
}

function suggestAgents(settings: Settings): Check {
  const present = KNOWN_AGENTS.filter(({ program }) => findProgram(program, settings.env.PATH));
  const ways = present
    .filter((agent) => present.find(({ command }) => command === agent.command) === agent)
    .map(
      ({ command, adapter }) =>
        `${adapter ? `run \`npm install -g ${adapter}\` and ` : ''}set AGENT_COMMAND="${command}"`,
    );
  const advice = ways.join(', or ') || 'install an ACP agent, such as Gemini CLI, and set AGENT_COMMAND';
  const seen = present.length > 0 ? ` On PATH: ${present.map(({ program }) => program).join(', ')}.` : '';
  const trust = present.some(({ program }) => program === 'gemini') ? ` ${GEMINI_TRUST}` : '';
  return {
    name: 'agents',
    status: 'warning',
    detail: `No agent is configured, so only procedural blueprints run.${seen}`,
    repair: `To add one, ${advice}. Several go in ${profilesFile(settings)}.${trust}`,
  };
}
