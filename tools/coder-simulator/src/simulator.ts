import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { createApp, type SeenRequest } from './app.js';
import type { Fault } from './faults.js';
import { GENERATIONS } from './generations.js';
import type { Template, TemplateSeed } from './model/catalog.js';
import { Deployment, type Mishap, type Settings } from './model/deployment.js';
import type { Workspace } from './model/workspace.js';
import {
  numbered,
  seedAgent,
  seedWorkspace,
  type AgentSeed,
  type SeededAgent,
  type WorkspaceSeed,
} from './seed.js';

export type SimulatorOptions = Partial<Settings> & { port?: number };
type Each<T> = Partial<T> | ((index: number) => Partial<T>);

export interface Simulator {
  url: string;
  token: string;
  /** Every request in order of arrival. `requests.length = 0` starts a new count. */
  requests: SeenRequest[];
  /** Changes apply to whatever starts next. */
  settings: Omit<Settings, 'generation'>;
  /** The live state, to inspect or alter. */
  deployment: Deployment;
  seedTemplate: (seed: TemplateSeed) => Template;
  seedAgent: (seed: AgentSeed) => SeededAgent;
  seedAgents: (count: number, each?: Each<AgentSeed>) => SeededAgent[];
  seedWorkspace: (seed: WorkspaceSeed) => Workspace;
  seedWorkspaces: (count: number, each?: Each<WorkspaceSeed>) => Workspace[];
  inject: (fault: Fault) => void;
  failNextBuild: (mishap?: Partial<Mishap>) => void;
  failNextAnswer: (mishap?: Partial<Mishap>) => void;
  clearFaults: () => void;
  /** Ends every build and turn under way at once. */
  settle: () => void;
  close: () => Promise<void>;
}

/** Starts a stateful stand-in for Coder on loopback. */
export async function startSimulator(options: SimulatorOptions = {}): Promise<Simulator> {
  const {
    port = 0,
    generation = 'chats',
    buildMs = 50,
    answerMs = 50,
    latencyMs = 0,
    rateLimit = 512,
    chatCapacity = Infinity,
    quota,
    answer = (prompt) => `Done: ${prompt}`,
  } = options;
  if (!Object.hasOwn(GENERATIONS, generation))
    throw new Error(
      `Unknown generation "${generation}". Choose from: ${Object.keys(GENERATIONS).join(', ')}.`,
    );
  const settings: Settings = {
    generation,
    buildMs,
    answerMs,
    latencyMs,
    rateLimit,
    chatCapacity,
    quota,
    answer,
  };
  const deployment = new Deployment(settings);
  const token = `simulated-${randomUUID()}`;
  const requests: SeenRequest[] = [];
  const faults: Fault[] = [];
  const listener = getRequestListener(createApp(deployment, token, requests, faults).fetch, {
    overrideGlobalObjects: false,
  });
  const server = createServer((request, response) => void listener(request, response)).listen(
    port,
    '127.0.0.1',
  );
  await once(server, 'listening');

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    token,
    requests,
    settings,
    deployment,
    seedTemplate: (seed) => deployment.addTemplate(seed),
    seedAgent: (seed) => seedAgent(deployment, seed),
    seedAgents: (count, each = {}) =>
      numbered<Partial<AgentSeed>>('agent', count, each).map((seed) => seedAgent(deployment, seed)),
    seedWorkspace: (seed) => seedWorkspace(deployment, seed),
    seedWorkspaces: (count, each = {}) =>
      numbered<Partial<WorkspaceSeed>>('workspace', count, each).map((seed) =>
        seedWorkspace(deployment, seed),
      ),
    inject: (fault) => void faults.push({ ...fault }),
    failNextBuild: ({ name, message = 'terraform apply: exit status 1' } = {}) =>
      void deployment.buildMishaps.push({ name, message }),
    failNextAnswer: ({ name, message = 'The model provider is overloaded.' } = {}) =>
      void deployment.modelMishaps.push({ name, message }),
    clearFaults() {
      for (const pending of [faults, deployment.buildMishaps, deployment.modelMishaps]) pending.length = 0;
    },
    settle: () => deployment.clock.settle(),
    async close() {
      deployment.clock.stop();
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}
