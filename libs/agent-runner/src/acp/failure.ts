import { type InitializeResponse, RequestError } from '@agentclientprotocol/sdk/unstable';
import { isAppError, isRecord, isSecretName, messageOf, Redactor } from '@quarterdeck/base';
import type { AgentCommand, TurnContext } from '../executor.js';
import { credentialsOf } from '../turn/credentials.js';
import { failureText } from '../turn/failure-text.js';
import type { AgentProcess } from './agent-process.js';

const AUTHENTICATION_REQUIRED = -32000;
const SHOWN_LINES = 12;

export interface AgentProgress {
  /** The agent's answer to `initialize`, once there is one. */
  initialized?: InitializeResponse;
  /** Completes "The agent failed …". */
  step: string;
}

function detailsOf(error: unknown): string {
  const data = error instanceof RequestError ? error.data : undefined;
  const details = isRecord(data) ? (data.details ?? data.message) : data;
  return typeof details === 'string' ? `${messageOf(error)}: ${details}` : messageOf(error);
}

function causeOf(
  error: unknown,
  agent: AgentCommand,
  exit: string | undefined,
  progress: AgentProgress,
): string {
  const { initialized, step } = progress;
  const who = `The agent "${agent.name}"`;
  const program = agent.command[0];
  if (!initialized) {
    const what = isAppError(error, 'timeout') ? error.message : (exit ?? `failed (${detailsOf(error)})`);
    return `${who} ${what} before it had spoken the Agent Client Protocol. Check that its command (${program}) starts an ACP agent, as \`gemini --acp\`, \`claude-agent-acp\` and \`codex-acp\` do.`;
  }
  const logIn = `Log in with the agent's own command on the runner's machine, or pass it its API key through its profile`;
  if (isAppError(error, 'timeout'))
    return `${who} ${error.message} ${step}. It may be waiting for a login. ${logIn}.`;
  if (!(error instanceof RequestError)) return `${who} ${exit ?? `broke off (${detailsOf(error)})`} ${step}.`;
  if (error.code !== AUTHENTICATION_REQUIRED) return `${who} failed ${step}: ${detailsOf(error)}`;
  const methods = initialized.authMethods?.map(({ name }) => name).join(', ');
  return `${who} is not logged in (${detailsOf(error)}). ${logIn}.${methods ? ` It accepts: ${methods}.` : ''}`;
}

/** An agent may print the keys that we gave it, which are not the runner's own secrets. */
function redactorOfKeys(agent: AgentCommand, turn: TurnContext): Redactor {
  const redactor = new Redactor();
  for (const [name, value] of Object.entries(agent.env)) if (isSecretName(name)) redactor.add(value);
  for (const secret of credentialsOf(turn.mcpServers)) redactor.add(secret);
  return redactor;
}

/** Says what went wrong and what to do, followed by the agent's own last words. */
export function explainFailure(
  error: unknown,
  agent: AgentCommand,
  { exit, lastLines }: AgentProcess,
  progress: AgentProgress,
  turn: TurnContext,
): string {
  // Our own errors are complete as they are, except that a silent agent's output may say why it is silent.
  if (isAppError(error) && error.code !== 'timeout') return failureText(error);
  const keys = redactorOfKeys(agent, turn);
  const quote = (text: string, maxLength: number): string =>
    keys.mask(turn.redactor.mask(text), { byShape: true, maxLength });
  const lines = lastLines.slice(-SHOWN_LINES).map((line) => quote(line, 300));
  const cause = quote(causeOf(error, agent, exit, progress), 1500);
  return lines.length === 0 ? cause : [cause, 'Its last output:', ...lines].join('\n');
}
