import { checkAgents, checkSandbox, RUNNER_SETTINGS } from '@quarterdeck/agent-runner';
import { type Check, countOf, failedCheck, type ServiceContext, type Settings } from '@quarterdeck/base';
import { blueprintLibraryOf, checkAgentsFolder, checkStore } from '@quarterdeck/coordinator';
import type { CoordinatorClient } from '@quarterdeck/coordinator-client';
import type { Blueprint } from '@quarterdeck/coordinator-protocol';
import { DATABASE_URL_SETTING } from '@quarterdeck/coordinator/settings';
import { ConfiguredCoordinator } from '../connect/configured.js';
import { clientOf } from '../connect/local.js';
import type { Services } from '../facade/services.js';
import { identityOn } from '../facade/acting.js';
import { anyDifferenceFrom } from '../local/handover.js';
import { connectIfRunning } from '../local/process.js';
import { IDLE_TIME_SETTING } from '../settings.js';
import { checkGit } from './git-version.js';

/** The doctor starts each agent on trial, but no coordinator, and creates or migrates no database. */
export async function doctor(services: Services, signal: AbortSignal): Promise<Check[]> {
  const { settings, source } = services;
  // Beside a configured coordinator, these settings show that this machine runs a runner as well.
  const hasAgents =
    !(source instanceof ConfiguredCoordinator) ||
    Boolean(settings.get(RUNNER_SETTINGS.agentCommand) ?? settings.get(RUNNER_SETTINGS.profilesFile));
  const checks = await Promise.all([
    checkCoordinator(services, signal),
    hasAgents ? checkAgents(services, signal) : [],
    hasAgents ? checkGit(settings, signal) : [],
    hasAgents ? sandboxedBlueprints(settings).then((names) => checkSandbox(settings, names)) : [],
  ]);
  return checks.flat();
}

/** An agents folder that cannot be read has a check of its own. */
async function sandboxedBlueprints(settings: Settings): Promise<string[]> {
  const all = await blueprintLibraryOf(settings)
    .list()
    .catch(() => []);
  return all.filter(({ sandbox, status }) => sandbox && status === 'active').map(({ name }) => name);
}

async function checkCoordinator(services: Services, signal: AbortSignal): Promise<Check[]> {
  const { settings, source } = services;
  if (!(source instanceof ConfiguredCoordinator)) {
    return [
      ...(await checkDatabase(settings)),
      ...(await attempt('coordinator', () => checkLocal(services, signal))),
      ...checkAgentsFolder(settings),
    ];
  }
  // This setting belongs to a coordinator, which this machine may be running as well.
  const hasDatabase = settings.specs.some(
    (spec) => spec.name === DATABASE_URL_SETTING && settings.originOf(spec),
  );
  return [
    ...(hasDatabase ? await checkDatabase(settings) : []),
    ...(await attempt('coordinator', async () => {
      const coordinator = await source.connect(signal);
      const detail = `${coordinator.address} is ${await coordinator.health(signal)}`;
      return [{ name: 'coordinator', status: 'ok', detail }, ...(await checkThrough(coordinator, signal))];
    })),
  ];
}

/** One failed check hides no other. */
function attempt(name: string, check: () => Promise<Check[]>): Promise<Check[]> {
  return check().catch((error: unknown) => [failedCheck(name, error)]);
}

function checkDatabase(settings: Settings): Promise<Check[]> {
  return attempt('database', async () => [
    { name: 'database', status: 'ok', detail: await checkStore(settings) },
  ]);
}

async function checkLocal(context: ServiceContext, signal: AbortSignal): Promise<Check[]> {
  const { settings } = context;
  const idleSeconds = settings.get(IDLE_TIME_SETTING) / 1000;
  const control = await connectIfRunning(settings.home, 'hold', signal);
  if (!control) {
    const detail = `local; the first call starts it, and it exits after ${idleSeconds} s of idleness`;
    return [
      { name: 'coordinator', status: 'ok', detail },
      ...(await checkBlueprints(() => blueprintLibraryOf(settings).list())),
      { name: 'runners', status: 'ok', detail: 'one starts with the local coordinator' },
    ];
  }
  const coordinator = clientOf(context, control.pidFile);
  try {
    const difference = anyDifferenceFrom(control, settings);
    const running = { detail: `local, pid ${control.pidFile.pid} at ${control.pidFile.url}` };
    return [
      { name: 'coordinator', status: difference ? 'warning' : 'ok', ...(difference ?? running) },
      ...(await checkThrough(coordinator, signal)),
    ];
  } finally {
    control.close();
    await coordinator.close();
  }
}

async function checkThrough(coordinator: CoordinatorClient, signal: AbortSignal): Promise<Check[]> {
  // If this fails, the checks below say why.
  const identity = await identityOn(coordinator, signal).catch(() => undefined);
  if (identity?.scopes.join() === 'runner') {
    const detail = "The token is a runner's, which may not list blueprints or other runners.";
    return [{ name: 'token', status: 'ok', detail }];
  }
  return [
    ...(await checkBlueprints(() => coordinator.listBlueprints([], signal))),
    ...(await attempt('runners', async () => {
      const live = (await coordinator.listRunners(signal)).filter(({ status }) => status !== 'stale');
      const repair = 'Start a runner with `orchestrator-mcp runner`: without one, sessions stay pending.';
      return [expectSome('runners', live, 'live runner', repair)];
    })),
  ];
}

function checkBlueprints(list: () => Promise<Blueprint[]>): Promise<Check[]> {
  return attempt('blueprints', async () => {
    const all = await list();
    const active = all.filter(({ status }) => status === 'active');
    return [
      expectSome('blueprints', active, 'active blueprint', "Add one to the coordinator's agents folder."),
      ...all.flatMap(({ name, problem }): Check[] => {
        if (!problem) return [];
        const detail = `${problem.path}: ${problem.cause}`;
        return [
          {
            name: `blueprint ${name}`,
            status: 'error',
            detail,
            repair: 'Correct that file. No restart is needed.',
          },
        ];
      }),
    ];
  });
}

function expectSome(name: string, { length }: unknown[], noun: string, repair: string): Check {
  const detail = countOf(length, noun);
  return length > 0 ? { name, status: 'ok', detail } : { name, status: 'warning', detail, repair };
}
