import { expect, test } from 'vitest';
import { settingsOf } from '../../test/support.js';
import { inheritedEnvironment } from './environment.js';

test("withholds every program's secrets, under whatever name, and keeps the rest", () => {
  const token = 'a-token-of-some-length';
  const withheld = {
    MCP_AUTH_TOKEN: token,
    COPY: `Bearer ${token}`,
    HTTPS_PROXY: 'http://me:postgres@proxy:3128',
    SAME: 'postgres',
    ...Object.fromEntries(
      `AGENT_ORCHESTRATOR_TOKEN AUTH0_RUNNER_CLIENT_SECRET CODER_SESSION_TOKEN SUPERVISORD_PASSWORD SUPERVISORD_HOSTS
       DATABASE_URL TODO_DATABASE_URL ASSISTANT_DATABASE_URL ORCHESTRATOR_DATABASE_URL OP_SERVICE_ACCOUNT_TOKEN GEMINI_API_KEY GIT_DIR`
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
  };
  expect(inheritedEnvironment(settingsOf({ ...withheld, ...kept }))).toEqual(kept);
});
