import { type RunnerOptions, type RunningRunner, startRunner } from '@quarterdeck/agent-runner';
import { agentPrincipal } from '@quarterdeck/auth';
import { type ServiceContext, Settings } from '@quarterdeck/base';
import { connectionOptions, CoordinatorClient } from '@quarterdeck/coordinator-client';
import { Runtime } from '@quarterdeck/mcp-core';
import { startHttpServer } from '@quarterdeck/mcp-core/http';
import { servicesOn } from '../facade/services.js';
import { server } from '../server.js';
import { backendOn } from './backend.js';

export interface RunnerWiring extends Pick<RunnerOptions, 'url' | 'credentials' | 'signal'> {
  /** Whether it serves other clients than the one whose settings it has. That one's narrowing of tools then does not apply. */
  isShared: boolean;
}

/** A runner whose agents reach the orchestrator's tools, each with its own run's token and no other. */
export function startRunnerWithFacade(
  context: ServiceContext,
  { url, credentials, signal, isShared }: RunnerWiring,
): Promise<RunningRunner> {
  const { settings } = context;
  const inherited = ['LOG_LEVEL', ...(isShared ? [] : ['MCP_READ_ONLY', 'MCP_TOOLS'])];
  const facadeSettings = new Settings({
    program: server.name,
    env: Object.fromEntries(inherited.map((name) => [name, settings.get(name)])),
    findDotenv: false,
  });
  const clients = new Map<string, CoordinatorClient>();
  const clientAt = (url: string): CoordinatorClient => {
    const client =
      clients.get(url) ?? new CoordinatorClient({ ...connectionOptions(context, url), credentials });
    clients.set(url, client);
    return client;
  };
  return startRunner(context, {
    url,
    credentials,
    signal,
    startFacade({ sessionOfToken, placeChild, coordinatorUrl }) {
      const services = servicesOn(context, {
        coordinator: () => Promise.resolve(clientAt(coordinatorUrl())),
        close: async () => void (await Promise.all([...clients.values()].map((client) => client.close()))),
        sessionOfToken,
        placeChild,
      });
      const facade = { ...server, createServices: () => backendOn(context, services) };
      return startHttpServer(new Runtime(facade, { ...context, settings: facadeSettings }), {
        host: '127.0.0.1',
        port: 0,
        authenticate(token = '') {
          const sessionId = sessionOfToken(token);
          return sessionId === undefined ? undefined : agentPrincipal(sessionId, token);
        },
      });
    },
  });
}
