import path from 'node:path';
import { expect, test } from 'vitest';
import { folderWith, settingsOf } from '../../test/support.js';
import { inheritedEnvironment } from './environment.js';

test("withholds every program's secrets, under whatever name, and keeps the rest", () => {
  const token = 'a-token-of-some-length';
  const withheld = {
    MCP_AUTH_TOKEN: token,
    COPY: `Bearer ${token}`,
    HTTPS_PROXY: 'http://me:postgres@proxy:3128',
    SAME_PASSWORD: 'postgres',
    ...Object.fromEntries(
      `AGENT_ORCHESTRATOR_TOKEN AUTH0_RUNNER_CLIENT_SECRET CODER_SESSION_TOKEN SUPERVISORD_PASSWORD SUPERVISORD_HOSTS
       DATABASE_URL TODO_DATABASE_URL ASSISTANT_DATABASE_URL ORCHESTRATOR_DATABASE_URL OP_SERVICE_ACCOUNT_TOKEN GEMINI_API_KEY GIT_DIR
       OTEL_EXPORTER_OTLP_HEADERS OTEL_EXPORTER_OTLP_LOGS_HEADERS AUTH_DATABASE_URL OAUTH_CLIENT_SECRET`
        .split(/\s+/)
        .map((name) => [name, 'value']),
    ),
  };
  const kept = {
    PATH: '/usr/lib/postgresql/bin',
    HOME: '/h',
    USER: 'postgres',
    ANTHROPIC_API_KEY: 'mine',
    TEST_RUN_ID: 'any',
    OTEL_SERVICE_NAME: 'mine',
  };
  expect(inheritedEnvironment(settingsOf({ ...withheld, ...kept }))).toEqual(kept);
});

const LONG = 'k9-correct-horse/battery';

function passes(secrets: Record<string, string>, name: string, value: string): boolean[] {
  const dotenv = Object.entries(secrets).map(([key, secret]) => `${key}=${secret}`);
  const QUARTERDECK_DOTENV = path.join(folderWith({ '.env': dotenv.join('\n') }), '.env');
  const overriding = Object.fromEntries(Object.keys(secrets).map((key) => [key, 'overridden']));
  return [secrets, { QUARTERDECK_DOTENV }, { QUARTERDECK_DOTENV, ...overriding }].map(
    (env) => name in inheritedEnvironment(settingsOf({ ...env, [name]: value })),
  );
}

test.each([
  [{ CODER_SESSION_TOKEN: LONG }, 'COPY', LONG],
  [{ GEMINI_API_KEY: LONG }, 'GOOGLE_API_KEY', LONG],
  [{ OP_CONNECT_TOKEN: LONG }, 'HOOK', `https://example.com/?k=${encodeURIComponent(LONG)}`],
  [{ OP_SESSION_my: 'Zm9vYmFyYmF6cXV4MTIzNDU2' }, 'COPY', 'Zm9vYmFyYmF6cXV4MTIzNDU2'],
  [{ SUPERVISORD_PASSWORD: 'hunter-2' }, 'COPY', 'hunter-2'],
  [{ SUPERVISORD_PASSWORD: 'hunter-2' }, 'REMOTE', 'http://hunter-2:hunter-2@host'],
  [{ SUPERVISORD_HOSTS: 'a=http://me:p%40ss-1@a:9001' }, 'COPY', 'p@ss-1'],
  [{ TODO_DATABASE_URL: 'postgres://me:postgres@db/todo' }, 'DB_PASS', 'postgres'],
  [{ PGPASSWORD: 'postgres' }, 'DSN', 'host=db password=postgres'],
])('with %j in the environment or .env, %s=%s is withheld', (secrets, name, value) => {
  expect(passes(secrets, name, value)).toEqual([false, false, false]);
});

test.each([
  [{ PGPASSWORD: 'postgres' }, 'PGUSER', 'postgres'],
  [{ SUPERVISORD_PASSWORD: 'test' }, 'NODE_ENV', 'test'],
  [{ SUPERVISORD_PASSWORD: '1' }, 'CI', '1'],
  [{ SUPERVISORD_PASSWORD: 'my-app' }, 'VIRTUAL_ENV', '/srv/my-app/venv'],
  [{ SUPERVISORD_CONFIG: '/etc/supervisor/supervisord.conf' }, 'FILE', '/etc/supervisor/supervisord.conf'],
  [{ ORCHESTRATOR_MAX_DEPTH: '3' }, 'SHLVL', '3'],
  [{ GITHUB_TOKEN: LONG }, 'GH_TOKEN', LONG],
])('with %j in the environment or .env, %s=%s is kept', (secrets, name, value) => {
  expect(passes(secrets, name, value)).toEqual([true, true, true]);
});

test("withholds a copy of the home folder's token", () => {
  const QUARTERDECK_HOME = folderWith({ token: `${LONG}\n` });
  expect(inheritedEnvironment(settingsOf({ QUARTERDECK_HOME, COPY: LONG }))).not.toHaveProperty('COPY');
});
