import { acceptToken } from '@quarterdeck/auth';
import { createContext, type Environment, Settings, type TextSink } from '@quarterdeck/base';
import { Runtime, withCommonSettings } from '@quarterdeck/mcp-core';
import { facadeServer } from './wiring.js';

export interface EmbedOptions {
  coordinatorUrl: string | undefined;
  port: number;
  token: string;
  /** A token that the program chose counts as MCP_AUTH_TOKEN, which a coordinator on this machine may share. */
  isTokenChosen: boolean;
  env: Environment;
  log: TextSink;
}

export interface Embedded {
  url: string;
  port: number;
  close(graceMs: number): Promise<void>;
}

/** Serves the facade on loopback inside another program. */
export async function embed({
  coordinatorUrl,
  port,
  token,
  isTokenChosen,
  env,
  log,
}: EmbedOptions): Promise<Embedded> {
  const { startHttpServer } = await import('@quarterdeck/mcp-core/http');
  const flags = {
    AGENT_ORCHESTRATOR_API_URL: coordinatorUrl,
    MCP_AUTH_TOKEN: isTokenChosen ? token : undefined,
  };
  const settings = new Settings({
    program: facadeServer.name,
    specs: withCommonSettings(facadeServer.settings),
    flags,
    env,
    findDotenv: false,
  });
  const runtime = new Runtime(facadeServer, createContext(settings, log));
  runtime.context.redactor.add(token);
  return startHttpServer(runtime, {
    host: '127.0.0.1',
    port,
    authenticate: acceptToken(token),
  });
}
