import { Deadline, withinTime } from '@quarterdeck/base';
import type { Call } from '@quarterdeck/mcp-core';
import {
  type Fault,
  FAULTS,
  type ProcessInfo,
  type SupervisordClient,
} from '@quarterdeck/supervisord-client';
import { explainFailures } from '../diagnosis/failures.js';
import type { Daemon } from '../hosts/daemon.js';
import { recentEvents } from '../logs/daemon-events.js';
import type { ActionRow } from '../schemas.js';
import { pendingRow, startRow, stopRow, withWarning } from './action-rows.js';
import { watchForSurvivors } from './survivors.js';
import { verifyStart } from './verify.js';
import { type Readings, type Wait, watchWhile } from './watch.js';

/** How long a restart that outlasts its call keeps waiting for the old process to end. */
const MAX_STOP_MS = 3_600_000;

const namesOf = (processes: ProcessInfo[]): string[] => processes.map(({ name }) => name);

export async function stop(daemon: Daemon, targets: ProcessInfo[], call: Call): Promise<ActionRow[]> {
  const { supervisor } = daemon;
  const findSurvivors = await watchForSurvivors(daemon, targets, call.signal);
  const refusals = await requestEach(supervisor, 'stop', namesOf(targets), call.signal);
  const readings = await watchWhile(
    supervisor,
    namesOf(targets),
    'STOPPING',
    waitWithProgress(call, 'Stopping'),
  );
  const killed = await killedPids(daemon, targets, call.signal);
  const survivors = await findSurvivors(call.signal);
  return targets.map((before) => {
    const after = refusals.get(before.name) ?? readings.get(before.name)!;
    return withWarning(stopRow(before, after, killed.has(before.pid)), survivors.get(before.name));
  });
}

/** Starts the targets; a restart stops them first. */
export async function start(
  daemon: Daemon,
  targets: ProcessInfo[],
  verb: 'started' | 'restarted',
  call: Call,
  mayStop: (process: ProcessInfo) => boolean = () => true,
): Promise<ActionRow[]> {
  const { supervisor } = daemon;
  // In BACKOFF nothing runs, but the daemon refuses a start until the process has been stopped.
  const toStop =
    verb === 'restarted'
      ? targets
      : targets.filter((process) => process.state === 'BACKOFF' && mayStop(process));
  const findSurvivors = await watchForSurvivors(daemon, targets, call.signal);
  const launching = call.uninterrupted((signal) =>
    launch(supervisor, namesOf(toStop), namesOf(targets), signal),
  );
  // The launch goes on when the call's time runs out.
  const refusals = await withinTime({ ms: call.deadline.leftMs, signal: call.signal }, () => launching);
  if (!refusals) return targets.map(({ name }) => pendingRow(name));

  const launched = namesOf(targets).filter((name) => !refusals.has(name));
  const verified = await verifyStart(daemon, launched, waitWithProgress(call, 'Starting'));
  const readings: Readings = new Map([...refusals, ...verified.readings]);
  const failures = await explainFailures(daemon, verified.ended, call.signal);
  const killed = await killedPids(daemon, toStop, call.signal);
  const survivors = await findSurvivors(call.signal);
  return targets.map((before) => {
    const { name, pid } = before;
    const facts = {
      failure: failures.get(name),
      probe: verified.probes.get(name),
      wasKilled: killed.has(pid),
    };
    return withWarning(
      startRow(before, readings.get(name)!, { verb, isDone: verified.isDone, ...facts }),
      survivors.get(name),
    );
  });
}

async function launch(
  supervisor: SupervisordClient,
  toStop: string[],
  toStart: string[],
  signal: AbortSignal,
): Promise<Map<string, Fault>> {
  const refusals = await requestEach(supervisor, 'stop', toStop, signal);
  const names = toStart.filter((name) => !refusals.has(name));
  // During STOPPING the daemon answers a start with "true" and does nothing.
  await watchWhile(supervisor, names, 'STOPPING', { signal, deadline: Deadline.in(MAX_STOP_MS) });
  return new Map([...refusals, ...(await requestEach(supervisor, 'start', names, signal))]);
}

/** Returns the refusals that matter. For the others, the state that follows tells more than the fault. */
async function requestEach(
  supervisor: SupervisordClient,
  action: 'start' | 'stop',
  names: string[],
  signal: AbortSignal,
): Promise<Map<string, Fault>> {
  const harmless: number[] = [FAULTS.NOT_RUNNING, FAULTS.ALREADY_STARTED, FAULTS.SPAWN_ERROR];
  const refusals = await supervisor.request(action, names, signal);
  return new Map([...refusals].filter(([, fault]) => !harmless.includes(fault.faultCode)));
}

async function killedPids(
  daemon: Daemon,
  stopped: ProcessInfo[],
  signal: AbortSignal,
): Promise<Set<number | null>> {
  const events = stopped.some(({ pid }) => pid) ? await recentEvents(daemon, signal) : [];
  return new Set(events.flatMap((event) => (event.kind === 'killed' && event.pid ? [event.pid] : [])));
}

function waitWithProgress({ signal, deadline, progress }: Call, message: string): Wait {
  progress({ message });
  return { signal, deadline, onProgress: (done, total) => progress({ message, done, total }) };
}
