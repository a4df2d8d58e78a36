import type * as acp from '@agentclientprotocol/sdk/unstable';
import { AppError } from '@quarterdeck/base';
import type { McpServer, TurnContext } from '../executor.js';
import type { AgentConnection } from './connection.js';
import { needsSignIn } from './failure.js';
import { setOptions } from './options.js';
import { describeRights } from './permissions/rights.js';
import { instructionsFor } from './prompt.js';
import type { StartedAgent } from './start-agent.js';
import { valueAt } from './wire/fields.js';
import { SessionOffer } from './wire/shapes.js';

/** Some agents go on replaying the history after they have answered `session/load`. */
const REPLAY_QUIET_MS = 100;
const REPLAY_LIMIT_MS = 5000;

export interface OpenConversation {
  sessionId: string;
  /** What the first prompt must carry, since the agent takes no system prompt. */
  unsent: { instructions?: string; rights?: string; briefing?: string };
}

const can = ({ initialized }: AgentConnection, ...path: string[]): boolean =>
  Boolean(valueAt(initialized?.agentCapabilities, ...path));

const asList = (values: Record<string, string>): { name: string; value: string }[] =>
  Object.entries(values).map(([name, value]) => ({ name, value }));

function toAcpServer(server: McpServer, connection: AgentConnection, agent: StartedAgent): acp.McpServer {
  const name = agent.aliasOf(server.name);
  if (!('url' in server))
    return { name, command: server.command, args: server.args, env: asList(server.env) };
  if (!can(connection, 'mcpCapabilities', 'http')) {
    throw new AppError(
      'not_configured',
      `The agent "${agent.profile.name}" cannot reach MCP servers over HTTP, and the blueprint has one: "${server.name}".`,
      { hint: 'Use another agent, or a blueprint without that server.' },
    );
  }
  return { type: 'http', name, url: server.url, headers: asList(server.headers) };
}

function resumeMethod(connection: AgentConnection, agent: StartedAgent): string {
  if (can(connection, 'sessionCapabilities', 'resume')) return 'session/resume';
  if (can(connection, 'loadSession')) return 'session/load';
  throw new AppError('not_configured', `The agent "${agent.profile.name}" cannot resume a conversation.`, {
    hint: 'Start a new session.',
  });
}

export function signInMethod(
  { initialized }: AgentConnection,
  { dialect, launch }: StartedAgent,
): string | undefined {
  return dialect.signInMethod?.(initialized?.authMethods ?? [], launch.env);
}

/** Signs in only once the agent has asked for it, since that would replace a login that the user has. */
async function whenSignedIn(
  connection: AgentConnection,
  agent: StartedAgent,
  open: () => Promise<unknown>,
): Promise<unknown> {
  try {
    return await open();
  } catch (error) {
    const methodId = needsSignIn(error) && signInMethod(connection, agent);
    if (!methodId) throw error;
    await connection.request('authenticate', { methodId });
    return open();
  }
}

/** Begins or resumes the conversation. Servers, system prompt and options go out each time: the process is new. */
export async function openConversation(
  connection: AgentConnection,
  agent: StartedAgent,
  turn: TurnContext,
): Promise<OpenConversation> {
  const [instructions, rights] = [instructionsFor(turn), describeRights(agent.launch)];
  const takesSystemPrompt = can(connection, 'sessionCapabilities', 'systemPrompt');
  const earlierId = turn.run.executor_session_id;
  const method = earlierId ? resumeMethod(connection, agent) : 'session/new';
  const systemText = [instructions, rights, turn.briefing].filter(Boolean).join('\n\n');
  const params = {
    ...(earlierId && { sessionId: earlierId }),
    cwd: turn.cwd,
    mcpServers: turn.mcpServers.map((server) => toAcpServer(server, connection, agent)),
    ...(takesSystemPrompt && {
      systemPrompt: { mode: 'append', content: [{ type: 'text', text: systemText }] },
    }),
    _meta: agent.setUp.sessionMeta,
  };

  if (earlierId) agent.step = "while loading the conversation, which it keeps in its runner's home folder";
  const offer = SessionOffer.parse(
    await whenSignedIn(connection, agent, () => connection.request(method, params)),
  );
  const sessionId = earlierId || offer.sessionId;
  if (!sessionId) throw new Error('it named no session');
  if (method === 'session/load') await connection.untilQuiet(REPLAY_QUIET_MS, REPLAY_LIMIT_MS);
  agent.step = 'while its model and mode were set';
  await setOptions(connection, agent, { ...offer, sessionId }, turn.run);
  // An unknown agent may be a program that reads its prompt literally, so it gets only what the caller wrote,
  // unless we have changed its files.
  // A resume may have switched `ask` on, and the agent was told that asking would not help.
  const needsRights = agent.preset && (!earlierId || agent.launch.mayAsk);
  const unsent = takesSystemPrompt
    ? {}
    : {
        instructions: earlierId ? '' : instructions,
        rights: needsRights ? rights : '',
        briefing: agent.preset ? turn.briefing : turn.notices,
      };
  return { sessionId, unsent };
}
