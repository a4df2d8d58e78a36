import { serveHandlers } from '@quarterdeck/testing';
import type { Build, Cleanup, Environment } from '../build.js';
import { Api } from '../http.js';

const TOKEN = 'token-of-the-compatibility-tests';

/** Settings under which no bin looks for a backend of this machine. Each gets a stand-in that answers 501. */
export async function withoutBackends(cleanup: Cleanup): Promise<Environment> {
  const standIn = await serveHandlers();
  cleanup(() => standIn.close());
  return {
    MCP_AUTH_TOKEN: TOKEN,
    SUPERVISORD_URL: standIn.url,
    CODER_URL: standIn.url,
    CODER_SESSION_TOKEN: 'dummy-coder-token',
    GEMINI_BASE_URL: standIn.url,
    ASSISTANT_MCP_SERVERS: `todo-mcp=${standIn.url}/mcp`,
  };
}

/** Starts a command line such as `orchestrator-mcp coordinator`, and gives a client for it. */
export async function startService(
  build: Build,
  commandLine: string,
  env: Environment,
  cleanup: Cleanup,
): Promise<Api> {
  const [bin = '', ...args] = commandLine.split(' ');
  const { origin } = await build.listen(bin, args, env, cleanup);
  return new Api(origin, TOKEN);
}
