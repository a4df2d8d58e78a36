import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { createApp, type SeenRequest } from './app.js';
import type { Fault } from './faults.js';
import type { Template, TemplateSeed } from './model/catalog.js';
import type { TurnFailure } from './model/chat.js';
import { Deployment } from './model/deployment.js';
import type { ScriptFailure } from './model/machine.js';
import type { Workspace } from './model/workspace.js';
import {
  numbered,
  seedAgent,
  seedWorkspace,
  type AgentSeed,
  type SeededAgent,
  type WorkspaceSeed,
} from './seed.js';
import { withDefaults, type Settings } from './settings.js';
import { Sockets } from './sockets.js';

export type SimulatorOptions = Partial<Settings> & { port?: number };
/** For the workspace of that name, or for whichever is next. */
type Mishap<T> = Partial<T> & { name?: string };
type Each<T> = Partial<T> | ((index: number) => Partial<T>);

export interface Simulator {
  url: string;
  /** Of the user `dev`, who as an owner also sees what `other` has. */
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
  failNextBuild: (mishap?: Mishap<{ message: string }>) => void;
  failNextScripts: (mishap?: Mishap<{ lifecycle: ScriptFailure }>) => void;
  failNextAnswer: (mishap?: Mishap<TurnFailure>) => void;
  clearFaults: () => void;
  /** Stops the user's workspace of that name, as Coder's scheduler does. */
  autostop: (name: string) => void;
  openSockets: () => number;
  /** Cuts every WebSocket, without a closing frame. */
  dropSockets: () => void;
  /** Until called with `false`, WebSockets open and stay open but carry nothing. */
  silenceSockets: (silent?: boolean) => void;
  /** Ends every build and turn under way at once. */
  settle: () => void;
  close: () => Promise<void>;
}

/**
 * Starts a stateful stand-in for Coder on loopback. It has never been compared with a Coder that has Chats.
 *
 * - Recorded from Coder 2.27.1: organizations, templates, presets, parameters, workspaces, delete builds, 2.27
 *   tasks and the app proxy's errors. It serves a subset of their fields.
 * - Read from Coder's and AgentAPI's source: chats, their sockets, roles, models, later tasks, search and paging.
 * - Assumed: the first release with `summary`, `agents_allowed`, efforts, log snapshots, a switch for Tasks, a
 *   looked-up `agent_id` and empty git scans; that an empty scan leaves `repositories` out; that plan mode and the
 *   external auth check never changed; `input` when creating a 2.27 task; `Retry-After`; the wording of many
 *   errors; refusing a preset of another version, or a chat in another organization than its workspace.
 * - Invented: what the model does (model/turn.ts).
 * - Left out: a chat's message stream, workspace event streams, results of client tools, file uploads, a chat's
 *   `pending` on 2.34, the delay before a turn's label, dev containers, subdomain apps, editing a task's prompt,
 *   dormancy, a build's `canceling`, and uncommon search keys. The git socket scans only on connecting and on
 *   `refresh`, and any turn touches every repository.
 *
 * @example
 * const coder = await startSimulator({ generation: 'esr', role: 'agents-access' });
 * coder.seedAgent({ name: 'slow', state: 'busy', minutesAgo: 90 });
 * coder.inject({ kind: 'drop-after', method: 'POST', path: '/messages' });
 * // Point a client at coder.url with coder.token, then read coder.requests and coder.deployment.
 * await coder.close();
 */
export async function startSimulator({ port = 0, ...options }: SimulatorOptions = {}): Promise<Simulator> {
  const settings = withDefaults(options);
  const deployment = new Deployment(settings);
  const token = `simulated-${randomUUID()}`;
  const requests: SeenRequest[] = [];
  const faults: Fault[] = [];
  const app = createApp(deployment, token, requests, faults);
  const listener = getRequestListener(app.fetch, { overrideGlobalObjects: false });
  const sockets = new Sockets(app.fetch);
  const server = createServer((request, response) => void listener(request, response))
    .on('upgrade', (request, socket, head) => void sockets.handle(request, socket, head))
    .listen(port, '127.0.0.1');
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
      deployment.buildMishaps.add(name, message),
    failNextScripts: ({ name, lifecycle = 'start_error' } = {}) =>
      deployment.scriptMishaps.add(name, lifecycle),
    failNextAnswer: ({ name, message = 'The model provider is overloaded.', ...details } = {}) =>
      deployment.modelMishaps.add(name, { message, ...details }),
    clearFaults() {
      faults.length = 0;
      for (const mishaps of [deployment.buildMishaps, deployment.scriptMishaps, deployment.modelMishaps])
        mishaps.clear();
    },
    autostop(name) {
      const workspace = deployment.workspaceNamed(name);
      if (!workspace) throw new Error(`There is no workspace "${name}" to stop.`);
      workspace.autostop();
    },
    openSockets: () => sockets.count,
    dropSockets: () => sockets.drop(),
    silenceSockets: (silent = true) => void (sockets.silent = silent),
    settle: () => deployment.clock.settle(),
    async close() {
      deployment.clock.stop();
      const closed = new Promise((resolve) => server.close(resolve));
      sockets.drop();
      server.closeAllConnections();
      await closed;
    },
  };
}
