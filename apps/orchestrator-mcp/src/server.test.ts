import { Settings } from '@quarterdeck/base';
import { expect, test } from 'vitest';
import { server } from './server.js';

test("describes its backend without the address's credentials", () => {
  const env = { AGENT_ORCHESTRATOR_API_URL: 'http://me:password@127.0.0.1:8765/api/' };
  expect(server.describeBackend(new Settings({ program: server.name, env, findDotenv: false }))).toEqual({
    address: 'http://127.0.0.1:8765/api',
    origin: 'configured',
  });
});
