import { setMaxListeners } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import v8 from 'node:v8';
import type { Principal } from '@quarterdeck/auth';
import { Deadline, isSecretName, type Logger, type ServiceContext, waitAtMost } from '@quarterdeck/base';
import type { Credentials } from '@quarterdeck/coordinator-client';
import { networkFrom } from '@quarterdeck/http';
import { Tracer } from '@quarterdeck/tracing';
import { secretsOf } from './agents/credentials.js';
import { inheritedEnvironment } from './agents/environment.js';
import { configuredAgents } from './agents/profiles.js';
import { CoordinatorApi } from './coordinator/api.js';
import { CoordinatorConnections } from './coordinator/connections.js';
import { Outbox } from './coordinator/outbox.js';
import { registrationOf } from './coordinator/registration.js';
import { isOutage, retryRequest } from './coordinator/retry.js';
import { type ChildPlace, Dispatcher } from './dispatcher.js';
import { takeSlot } from './processes/slot.js';
import { saveLeftoverCommits } from './sandbox/leftovers.js';
import { machineOf } from './sandbox/machine.js';
import { RUNNER_SETTINGS } from './settings.js';
import { CANCEL_MS } from './turn/attempts.js';
import type { Executors } from './turn/executors.js';
import { watchMerges } from './worktrees/watch-merges.js';
import { Worktrees } from './worktrees/worktrees.js';

interface Facade {
  /** With `/mcp`. */
  url: string;
  close(graceMs: number): Promise<void>;
}

export interface FacadeOptions {
  /** The agent of a run that is at work here. The facade should admit no other token. */
  agentOfToken: (token: string) => Principal | undefined;
  /** The runner's, which has the spans of its runs. */
  tracer: Tracer;
  /** Where a child of that run works, given the folder that it asks for. Only the runner knows a run's own. */
  placeChild: (token: string, folder: string | undefined) => ChildPlace;
  /** The coordinator that last answered the runner. */
  coordinatorUrl: () => string;
}

export interface RunnerOptions {
  /** One coordinator, or several that share a database. */
  urls: URL[];
  /** Closed with the runner. */
  credentials?: Credentials;
  startFacade(options: FacadeOptions): Promise<Facade>;
  executors?: Executors;
  /** Ends the wait for a coordinator at the start. */
  signal?: AbortSignal;
  /** The pause between two looks for work that somebody has merged with git. */
  mergeWatchMs?: number;
}

export interface RunningRunner {
  runnerId: string;
  /** Merges and other jobs count too, as do runs whose report is still on its way. */
  activeRuns(): number;
  /** Resolves once it has shut down, after `close` or when the coordinator tells it to. */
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
  // All that agents say passes through as garbage, and V8 would let the heap grow to four times what is in use.
  v8.setFlagsFromString('--heap-growing-percent=30');
  const agents = configuredAgents(settings);
  const environment = inheritedEnvironment(settings);
  for (const [name, value] of Object.entries(environment))
    if (isSecretName(name) && value.length >= 16) redactor.add(value);
  for (const secret of agents.flatMap(secretsOf)) redactor.add(secret);
  const graceMs = settings.get(RUNNER_SETTINGS.stopGraceMs);
  const connectBy = Deadline.in(settings.get(RUNNER_SETTINGS.connectMs));
  const transport = { credentials, network: networkFrom(settings), timeoutMs: REQUEST_TIMEOUT_MS };
  const coordinators = new CoordinatorConnections(options.urls, transport, logger);

  const slot = await takeSlot(settings.home, graceMs, logger);
  const tracer = new Tracer(context, 'orchestrator-runner');
  const cleanUps: (() => unknown)[] = [
    () => slot.release(),
    () => coordinators.close(),
    () => tracer.close(),
  ];
  const shutDown = async (): Promise<void> => {
    for (const step of cleanUps.reverse()) {
      await Promise.resolve()
        .then(step)
        .catch((error: unknown) => logger.warn('A step of the shutdown failed', { error }));
    }
  };
  const [stopping, abandoned] = [new AbortController(), new AbortController()];
  setMaxListeners(0, abandoned.signal);
  try {
    const scratch = path.join(slot.folder, 'merges');
    const worktrees = new Worktrees(machineOf(settings, environment));
    await recoverAfterKill(worktrees, scratch, logger, stopping.signal);
    const registration = registrationOf(settings, slot.folder, agents, executors);
    const api = new CoordinatorApi(coordinators, registration, new Outbox(slot.folder), logger);
    await retryRequest(() => api.start(signal), { retryError: isOutage, deadline: connectBy, signal });
    cleanUps.push(() => api.stop());

    let runs: Dispatcher | undefined = undefined;
    const facade = await options.startFacade({
      tracer,
      agentOfToken: (token) => runs?.agentOfToken(token),
      placeChild: (token, folder) => runs?.placeChild(token, folder) ?? { folder },
      coordinatorUrl: () => coordinators.address,
    });
    cleanUps.push(() => facade.close(FACADE_GRACE_MS));

    const dispatcher = new Dispatcher(
      {
        context,
        tracer,
        api,
        agents,
        executors,
        environment,
        groups: slot.groups,
        worktrees,
        scratch,
        facadeUrl: facade.url,
        abandoned: abandoned.signal,
      },
      stopping.signal,
    );
    runs = dispatcher;
    const heartbeats = dispatcher.sendHeartbeats(abandoned.signal);
    const watch = watchMerges(worktrees, api, {
      logger,
      signal: stopping.signal,
      everyMs: options.mergeWatchMs,
    });
    cleanUps.push(() => waitAtMost(watch.stop(), LAST_REPORTS_MS));
    cleanUps.push(async () => {
      stopping.abort();
      const reported = dispatcher.interruptAll({ status: 'failed', error: SHUT_DOWN });
      await waitAtMost(reported, CANCEL_MS + graceMs + LAST_REPORTS_MS);
      abandoned.abort(new Error('The runner shut down before a coordinator answered.'));
      await Promise.all([reported, heartbeats]);
    });
    logger.info('The runner is ready', { runner_id: api.runnerId, agents: agents.map(({ name }) => name) });
    const done = dispatcher.poll().finally(shutDown);
    return {
      runnerId: api.runnerId,
      activeRuns: () => dispatcher.active.length + dispatcher.jobCount,
      done,
      close() {
        stopping.abort();
        return done;
      },
    };
  } catch (error) {
    await shutDown();
    throw error;
  }
}

/** Finishes what a killed runner left undone. A failure here is no reason not to start. */
async function recoverAfterKill(
  worktrees: Worktrees,
  scratch: string,
  logger: Logger,
  signal: AbortSignal,
): Promise<void> {
  if (fs.existsSync(scratch)) {
    const { clearScratch } = await import('./jobs/check-merged.js');
    await clearScratch(scratch, worktrees.home).catch((error: unknown) =>
      logger.warn('The checkout of a merge could not be removed', { error }),
    );
  }
  await saveLeftoverCommits(worktrees, signal).catch((error: unknown) =>
    logger.warn("The commits of a killed runner's sandbox are not yet on their branch", { error }),
  );
}
