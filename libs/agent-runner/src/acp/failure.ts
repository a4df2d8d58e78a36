import { RequestError } from '@agentclientprotocol/sdk/unstable';
import { AppError, clip, isAppError, isRecord, isSecretName, messageOf, Redactor } from '@quarterdeck/base';
import { adviceOnMissingProgram } from '../agents/preset-names.js';
import { credentialsOf } from '../turn/credentials.js';
import { failureText } from '../turn/failure-text.js';
import type { RunRedactor } from '../turn/run-redactor.js';
import type { StartedAgent } from './start-agent.js';

const AUTHENTICATION_REQUIRED = -32000;
/** @limit The last lines of an agent's error output that follow the error of a failed turn. */
export const SHOWN_LINES = 12;
/** @limit The characters of the error with which an agent fails. A longer one loses its middle. */
const MAX_CAUSE_LENGTH = 8000;

/** A failure that quotes the agent, and that its last output may explain further. */
export class AgentFailure extends Error {}

export const needsSignIn = (error: unknown): boolean =>
  error instanceof RequestError && error.code === AUTHENTICATION_REQUIRED;

export const silentFor = (ms: number): AppError =>
  new AppError('timeout', `was silent for ${ms / 1000} s`, { hint: 'Check its command and its login.' });

function detailsOf(error: unknown): string {
  const message = messageOf(error);
  const data = error instanceof RequestError ? error.data : undefined;
  const details = isRecord(data) ? (data.details ?? data.message ?? data) : data;
  const text = typeof details === 'string' ? details : JSON.stringify(details ?? {});
  return text === '{}' || message.includes(text) ? message : `${message}: ${text}`;
}

export function howToSignIn({ preset }: StartedAgent): string {
  return preset
    ? `Set ${preset.keys[0]} for the runner, or log in with \`${preset.logIn}\` on its machine`
    : "Log in with the agent's own command on the runner's machine, or pass it its API key through its profile";
}

function causeOf(error: unknown, agent: StartedAgent): string {
  const { profile, connection, step } = agent;
  const who = `The agent "${profile.name}"`;
  const exit = connection?.process.exit;
  if (error instanceof AgentFailure) return `${who} ${error.message}`;
  if (!connection?.initialized) {
    const what = isAppError(error, 'timeout') ? error.message : (exit ?? `failed (${detailsOf(error)})`);
    return `${who} ${what} before it had spoken the Agent Client Protocol. Check that its command (${profile.command[0]}) starts an ACP agent.`;
  }
  if (isAppError(error, 'timeout'))
    return `${who} ${error.message} ${step}. It may be waiting for a login. ${howToSignIn(agent)}.`;
  if (!(error instanceof RequestError)) return `${who} ${exit ?? `broke off (${detailsOf(error)})`} ${step}.`;
  if (!needsSignIn(error)) return `${who} failed ${step}: ${detailsOf(error)}`;
  const methods = connection.initialized.authMethods?.map(({ id, name }) => name ?? id).join(', ');
  return `${who} is not logged in (${detailsOf(error)}). ${howToSignIn(agent)}.${methods ? ` It accepts: ${methods}.` : ''}`;
}

/** An agent may print the keys that we gave it, which are not the runner's own secrets. */
function redactorOfKeys({ profile, launch }: StartedAgent): Redactor {
  const redactor = new Redactor();
  for (const [name, value] of Object.entries(profile.env)) if (isSecretName(name)) redactor.add(value);
  for (const secret of credentialsOf(launch.mcpServers)) redactor.add(secret);
  return redactor;
}

/** A provider often gives the reason last, and our advice follows the agent's words. */
function withoutMiddle(cause: string): string {
  if (cause.length <= MAX_CAUSE_LENGTH) return cause;
  const half = MAX_CAUSE_LENGTH / 2;
  return clip(cause, half) + cause.slice(-half).replace(/^[\udc00-\udfff]/, '');
}

/** Says what went wrong and what to do, followed by the agent's own last words. */
export function explainFailure(error: unknown, agent: StartedAgent, redactor: RunRedactor): string {
  const keys = redactorOfKeys(agent);
  const quote = (text: string, maxLength: number): string =>
    keys.mask(redactor.mask(text), { byShape: true, maxLength });
  // Our own errors are complete as they are, except that a silent agent's output may say why it is silent.
  if (isAppError(error) && error.code !== 'timeout') {
    const isMissing = !agent.connection && error.reason === 'program_missing';
    return quote(
      isMissing ? `${error.message} ${adviceOnMissingProgram(agent.profile)}` : failureText(error),
      3000,
    );
  }
  const lines = agent.connection?.process.lastLines.slice(-SHOWN_LINES).map((line) => quote(line, 300)) ?? [];
  const cause = withoutMiddle(quote(causeOf(error, agent), Infinity));
  return lines.length === 0 ? cause : [cause, 'Its last output:', ...lines].join('\n');
}
