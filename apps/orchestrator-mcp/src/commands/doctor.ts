import { checkAgents } from '@quarterdeck/agent-runner';
import { type Check, countOf, failedCheck, type ServiceContext, type Settings } from '@quarterdeck/base';
import { blueprintLibraryOf, checkAgentsFolder, checkStore } from '@quarterdeck/coordinator';
import type { CoordinatorClient } from '@quarterdeck/coordinator-client';
import type { Blueprint } from '@quarterdeck/coordinator-protocol';
import type { Backend } from '../connect/backend.js';
import { clientOf } from '../connect/local.js';
import { differenceFrom } from '../local/handover.js';
import { reach } from '../local/process.js';
import { IDLE_SECONDS } from '../settings.js';

/** It starts no process, and creates or migrates no database. */
export async function doctor(backend: Backend, signal: AbortSignal): Promise<Check[]> {
  const { settings } = backend.context;
  if ('local' in backend) {
    return [
      ...(await checkDatabase(settings)),
      ...(await attempt('coordinator', () => checkLocal(backend.context, signal))),
      ...checkAgentsFolder(settings),
      ...(await checkAgents(settings)),
    ];
  }
  // These settings belong to a coordinator or a runner, which this machine may be running as well.
  const hasDatabase = settings.get('ORCHESTRATOR_DATABASE_URL');
  const hasAgents = settings.get('AGENT_COMMAND') ?? settings.get('AGENT_PROFILES_FILE');
  return [
    ...(hasDatabase ? await checkDatabase(settings) : []),
    ...(await attempt('coordinator', async () => {
      const coordinator = await backend.services.coordinator(signal);
      const detail = `${coordinator.address} is ${await coordinator.health(signal)}`;
      return [{ name: 'coordinator', status: 'ok', detail }, ...(await checkThrough(coordinator, signal))];
    })),
    ...(hasAgents ? await checkAgents(settings) : []),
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
  const idleSeconds = settings.number(IDLE_SECONDS);
  const contact = await reach(settings.home, 'hold', signal);
  if (!contact) {
    const detail = `local; the first call starts it, and it exits after ${idleSeconds} s of idleness`;
    return [
      { name: 'coordinator', status: 'ok', detail },
      ...(await checkBlueprints(() => blueprintLibraryOf(settings).list())),
      { name: 'runners', status: 'ok', detail: 'one starts with the local coordinator' },
    ];
  }
  const coordinator = clientOf(context, contact.note);
  try {
    const difference = differenceFrom(contact, settings);
    const running = { detail: `local, pid ${contact.note.pid} at ${contact.note.url}` };
    return [
      { name: 'coordinator', status: difference ? 'warning' : 'ok', ...(difference ?? running) },
      ...(await checkThrough(coordinator, signal)),
    ];
  } finally {
    contact.hangUp();
    await coordinator.close();
  }
}

async function checkThrough(coordinator: CoordinatorClient, signal: AbortSignal): Promise<Check[]> {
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
