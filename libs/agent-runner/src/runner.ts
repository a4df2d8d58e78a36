import { createHash } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import os from 'node:os';
import path from 'node:path';
import { isSecretName, type ServiceContext, type Settings, waitAtMost } from '@quarterdeck/base';
import type { Credentials } from '@quarterdeck/coordinator-client';
import type { Registration } from '@quarterdeck/coordinator-protocol';
import { networkFrom } from '@quarterdeck/http';
import { inheritedEnvironment } from './agents/environment.js';
import { configuredAgents, DEFAULT_PROFILE } from './agents/profiles.js';
import { type ChildPlace, Dispatcher } from './dispatcher.js';
import type { AgentCommand } from './executor.js';
import { Coordinators, isOutage, persist } from './link/coordinators.js';
import { Link } from './link/link.js';
import { Outbox } from './link/outbox.js';
import { takeBerth } from './processes/berth.js';
import { stopGraceMs } from './settings.js';
import { CANCEL_MS } from './turn/active-run.js';
import type { Executors } from './turn/executors.js';
import { Worktrees } from './turn/worktrees.js';

interface Facade {
  /** With `/mcp`. */
  url: string;
  close(graceMs: number): Promise<void>;
}

export interface FacadeOptions {
  /** The session of a run that is at work here. The facade should admit no other token. */
  sessionOfToken: (token: string) => string | undefined;
  /** Where a child of that run works, given the folder that it asks for. Only the runner knows a run's own. */
  placeChild: (token: string, folder: string | undefined) => ChildPlace;
  /** The coordinator that last answered the runner. */
  coordinatorUrl: () => string;
}

export interface RunnerOptions {
  /** One coordinator, or several that share a database, separated by commas. */
  url: string;
  /** Closed with the runner. */
  credentials?: Credentials;
  startFacade(options: FacadeOptions): Promise<Facade>;
  executors?: Executors;
  /** Ends the wait for a coordinator at the start. */
  signal?: AbortSignal;
}

export interface RunningRunner {
  runnerId: string;
  /** Those whose report is still on its way count too. */
  activeRuns(): number;
  /** Resolves once it has shut down, after `close` or at the coordinator's word. */
  done: Promise<void>;
  close(): Promise<void>;
}

const REQUEST_TIMEOUT_MS = 15_000;
const LAST_REPORTS_MS = 3000;
const FACADE_GRACE_MS = 1000;
const SHUT_DOWN = 'The runner was shut down during the run. Resume the session to carry on.';

/** Registers, starts the facade, and only then takes runs. */
export async function startRunner(context: ServiceContext, options: RunnerOptions): Promise<RunningRunner> {
  const { settings, logger, redactor } = context;
  const { credentials, executors = {}, signal } = options;
  const agents = configuredAgents(settings);
  const environment = inheritedEnvironment(settings);
  for (const variables of [environment, ...agents.map((agent) => agent.env)]) {
    for (const [name, value] of Object.entries(variables))
      if (isSecretName(name) && value.length >= 16) redactor.add(value);
  }
  const graceMs = stopGraceMs(settings);
  const connectBy = Date.now() + settings.number('RUNNER_CONNECT_SECONDS', { min: 0 }) * 1000;
  const transport = { credentials, network: networkFrom(settings), timeoutMs: REQUEST_TIMEOUT_MS };
  const coordinators = new Coordinators(options.url, transport, logger);

  const berth = await takeBerth(settings.home, graceMs, logger);
  const undo: (() => unknown)[] = [() => berth.release(), () => coordinators.close()];
  const unwind = async (): Promise<void> => {
    for (const step of undo.reverse()) {
      await Promise.resolve()
        .then(step)
        .catch((error: unknown) => logger.warn('A step of the shutdown failed', { error }));
    }
  };
  const [leaving, abandoned] = [new AbortController(), new AbortController()];
  setMaxListeners(0, abandoned.signal);
  try {
    const registration = describeRunner(settings, berth.folder, agents, executors);
    const link = new Link(coordinators, registration, new Outbox(berth.folder), logger);
    const mayWait = (error: unknown): boolean => isOutage(error) && Date.now() < connectBy;
    await persist(() => link.arrive(signal), mayWait, signal);
    undo.push(() => link.leave());

    let runs: Dispatcher | undefined = undefined;
    const facade = await options.startFacade({
      sessionOfToken: (token) => runs?.sessionOfToken(token),
      placeChild: (token, folder) => runs?.placeChild(token, folder) ?? { folder },
      coordinatorUrl: () => coordinators.address,
    });
    undo.push(() => facade.close(FACADE_GRACE_MS));

    const dispatcher = new Dispatcher(
      {
        context,
        link,
        agents,
        executors,
        environment,
        groups: berth.groups,
        worktrees: new Worktrees(path.join(settings.home, 'worktrees'), environment),
        facadeUrl: facade.url,
        abandoned: abandoned.signal,
      },
      leaving.signal,
    );
    runs = dispatcher;
    const beating = dispatcher.beat(abandoned.signal);
    undo.push(async () => {
      leaving.abort();
      const reported = dispatcher.interruptAll({ status: 'failed', error: SHUT_DOWN });
      await waitAtMost(reported, CANCEL_MS + graceMs + LAST_REPORTS_MS);
      abandoned.abort(new Error('The runner shut down before a coordinator answered.'));
      await Promise.all([reported, beating]);
    });
    logger.info('The runner is ready', { runner_id: link.runnerId, agents: agents.map(({ name }) => name) });
    const done = dispatcher.poll().finally(unwind);
    return {
      runnerId: link.runnerId,
      activeRuns: () => dispatcher.active.length,
      done,
      close() {
        leaving.abort();
        return done;
      },
    };
  } catch (error) {
    await unwind();
    throw error;
  }
}

function describeRunner(
  settings: Settings,
  berth: string,
  agents: AgentCommand[],
  executors: Executors,
): Registration {
  const types = [...(agents.length > 0 || executors.autonomous ? ['autonomous'] : []), 'procedural'];
  // The coordinator derives the runner's id from this. The agent's own command could hold a secret.
  const command = `quarterdeck-${createHash('sha256').update(berth).digest('hex').slice(0, 12)}`;
  return {
    hostname: settings.get('RUNNER_HOSTNAME') ?? os.hostname(),
    project_dir: settings.path('RUNNER_PROJECT_DIR') ?? process.cwd(),
    executor_profile: DEFAULT_PROFILE,
    executor: { type: types[0], command },
    executor_types: types,
    profiles: agents
      .filter(({ name }) => name !== DEFAULT_PROFILE)
      .map(({ name, description }) => ({ name, description })),
    tags: settings.list('RUNNER_TAGS'),
    require_matching_tags: settings.boolean('RUNNER_REQUIRE_TAGS'),
    max_runs: settings.number('RUNNER_MAX_RUNS', { min: 1, max: 10_000, integer: true }),
  };
}
