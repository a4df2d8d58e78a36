import { type Environment, isSameToken, Runtime, Settings, type TextSink } from '@quarterdeck/mcp-core';
import { server } from './server.js';

export interface EmbedOptions {
  coordinatorUrl: string | undefined;
  port: number;
  token: string;
  env: Environment;
  log: TextSink;
}

export interface Embedded {
  url: string;
  port: number;
  close(graceMs: number): Promise<void>;
}

/** Serves the facade on loopback inside another program. */
export async function embed({ coordinatorUrl, port, token, env, log }: EmbedOptions): Promise<Embedded> {
  const { startHttpServer } = await import('@quarterdeck/mcp-core/http');
  const flags = { AGENT_ORCHESTRATOR_API_URL: coordinatorUrl, MCP_AUTH_TOKEN: token };
  const settings = new Settings({
    program: server.name,
    specs: server.settings,
    flags,
    env,
    findDotenv: false,
  });
  return startHttpServer(new Runtime(server, settings, log), {
    host: '127.0.0.1',
    port,
    authenticate: (given) => isSameToken(given, token),
  });
}
