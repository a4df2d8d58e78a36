import type * as acp from '@agentclientprotocol/sdk/unstable';
import { AppError } from '@quarterdeck/base';
import type { AgentCommand, McpServer, TurnContext } from '../executor.js';
import { instructionsFor } from './prompt.js';

/** Modes in which agents ask their client. Left alone, some have a model review their requests. */
const ASKING_MODES = ['default', 'workspace-write', 'read-only'];
const ASKING_MODES_WITHOUT_EDITS = ['read-only', 'default'];

export interface OpenConversation {
  sessionId: string;
  /** What the first prompt must carry, since the agent takes no system prompt. */
  unsentInstructions: string;
}

interface Opening {
  agent: AgentCommand;
  peer: acp.ClientContext;
  capabilities: acp.AgentCapabilities;
  turn: TurnContext;
}

const asList = (values: Record<string, string>): { name: string; value: string }[] =>
  Object.entries(values).map(([name, value]) => ({ name, value }));

function toAcpServer(server: McpServer, { agent, capabilities }: Opening): acp.McpServer {
  const { name } = server;
  if (!('url' in server))
    return { name, command: server.command, args: server.args, env: asList(server.env) };
  if (!capabilities.mcpCapabilities?.http) {
    throw new AppError(
      'not_configured',
      `The agent "${agent.name}" cannot reach MCP servers over HTTP, and the blueprint has one: "${name}".`,
      { hint: 'Use another agent, or a blueprint without that server.' },
    );
  }
  return { type: 'http', name, url: server.url, headers: asList(server.headers) };
}

function resumeMethod({ agent, capabilities }: Opening): 'session/resume' | 'session/load' {
  if (capabilities.sessionCapabilities?.resume) return 'session/resume';
  if (capabilities.loadSession) return 'session/load';
  throw new AppError('not_configured', `The agent "${agent.name}" cannot resume a conversation.`, {
    hint: 'Start a new session.',
  });
}

function chooseMode(offered: string[], { agent, turn }: Opening): string | undefined {
  if (agent.mode === undefined) {
    const wanted = turn.blueprint?.permissions?.edit === false ? ASKING_MODES_WITHOUT_EDITS : ASKING_MODES;
    return wanted.find((mode) => offered.includes(mode));
  }
  if (offered.includes(agent.mode)) return agent.mode;
  throw new AppError(
    'not_configured',
    `The agent "${agent.name}" has no mode "${agent.mode}". It offers: ${offered.join(', ') || 'none'}.`,
    { hint: 'Correct its profile.' },
  );
}

/** Agents offer their modes either as such or as a configuration option. */
async function setMode(sessionId: string, offer: acp.LoadSessionResponse, opening: Opening): Promise<void> {
  const option = offer.configOptions?.find(({ category }) => category === 'mode');
  if (!offer.modes && option?.type === 'select') {
    const choices = option.options.flatMap((entry) => ('group' in entry ? entry.options : [entry]));
    const offered = choices.map((choice) => choice.value);
    const value = chooseMode(offered, opening);
    if (value)
      await opening.peer.request('session/set_config_option', { sessionId, configId: option.id, value });
    return;
  }
  const modeId = chooseMode(offer.modes?.availableModes.map(({ id }) => id) ?? [], opening);
  if (modeId) await opening.peer.request('session/set_mode', { sessionId, modeId });
}

/** Begins or resumes the conversation. Servers, system prompt and mode go out each time: the process is new. */
export async function openConversation(opening: Opening): Promise<OpenConversation> {
  const { peer, capabilities, turn } = opening;
  const instructions = instructionsFor(turn);
  const takesSystemPrompt = Boolean(capabilities.sessionCapabilities?.systemPrompt);
  const setUp: acp.NewSessionRequest = {
    cwd: turn.cwd,
    mcpServers: turn.mcpServers.map((server) => toAcpServer(server, opening)),
  };
  if (instructions && takesSystemPrompt) {
    setUp.systemPrompt = { mode: 'append', content: [{ type: 'text', text: instructions }] };
  }

  const sessionId = turn.run.executor_session_id;
  if (sessionId) {
    const offer = await peer.request(resumeMethod(opening), { ...setUp, sessionId });
    await setMode(sessionId, offer ?? {}, opening);
    return { sessionId, unsentInstructions: '' };
  }
  const created = await peer.request('session/new', setUp);
  await setMode(created.sessionId, created, opening);
  return { sessionId: created.sessionId, unsentInstructions: takesSystemPrompt ? '' : instructions };
}
