import type { Settings } from '@quarterdeck/base';

/** The settings of all of Quarterdeck's programs, since one environment often serves them all. */
const WITHHELD =
  /^(?:(?:QUARTERDECK|AGENT_ORCHESTRATOR|ORCHESTRATOR|AUTH0|SUPERVISORD|OP)_.*|(?:TODO_|ASSISTANT_)?DATABASE_URL|PGPASSWORD|CODER_SESSION_TOKEN|MCP_AUTH_TOKEN|(?:GEMINI|OPENAI)_API_KEY)$/;
/** These would aim an agent's git at the runner's repository instead of its own. */
const GIT_LOCATION = /^GIT_(?:DIR|WORK_TREE|INDEX_FILE|COMMON_DIR)$/;
/** A weak password, such as `postgres`, may equal one of these by chance. */
const ESSENTIAL = new Set(['PATH', 'HOME', 'USER', 'LOGNAME', 'SHELL', 'LANG', 'TERM', 'TMPDIR']);
const UNMISTAKABLE_LENGTH = 16;

/** What every started program inherits: the runner's environment without Quarterdeck's secrets, under any name. */
export function inheritedEnvironment(settings: Settings): Record<string, string> {
  const secrets = settings.secrets();
  const secretNames = new Set(settings.specs.filter((spec) => spec.secret).map((spec) => spec.name));
  const holdsSecret = (value: string): boolean =>
    secrets.some(
      (secret) =>
        value.trim() === secret ||
        value.includes(secret.length >= UNMISTAKABLE_LENGTH ? secret : `:${secret}@`),
    );
  const isWithheld = (name: string, value: string): boolean =>
    WITHHELD.test(name) || GIT_LOCATION.test(name) || secretNames.has(name) || holdsSecret(value);
  return Object.fromEntries(
    Object.entries(settings.env).flatMap(([name, value]) =>
      value !== undefined && (ESSENTIAL.has(name) || !isWithheld(name, value)) ? [[name, value]] : [],
    ),
  );
}
