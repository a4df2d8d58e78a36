import { Deadline, withinTime } from '@quarterdeck/base';
import type { Call } from '@quarterdeck/mcp-core';
import {
  type Fault,
  FAULTS,
  type ProcessInfo,
  recentEvents,
  type SupervisordClient,
} from '@quarterdeck/supervisord-client';
import { explainFailures } from '../diagnosis/failures.js';
import type { Daemon } from '../hosts/daemon.js';
import type { ActionRow } from '../schemas.js';
import { pendingRow, startRow, stopRow } from './action-rows.js';
import { isIn, type Readings, type Wait, watchWhile } from './watch.js';

/** With startsecs=0 the daemon says RUNNING at once, even of a program that is about to crash. */
const MIN_SURVIVAL_MS = 250;
/** How long a restart that outlasts its call keeps waiting for the old process to end. */
const MAX_STOP_MS = 3_600_000;

const namesOf = (processes: ProcessInfo[]): string[] => processes.map(({ name }) => name);

export async function stop(
  supervisor: SupervisordClient,
  targets: ProcessInfo[],
  call: Call,
): Promise<ActionRow[]> {
  const refusals = await requestEach(supervisor, 'stop', namesOf(targets), call.signal);
  const readings = await watchWhile(
    supervisor,
    namesOf(targets),
    'STOPPING',
    waitWithProgress(call, 'Stopping'),
  );
  const killed = await killedPids(supervisor, targets, call.signal);
  return targets.map((before) =>
    stopRow(before, refusals.get(before.name) ?? readings.get(before.name)!, killed.has(before.pid)),
  );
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
  call.signal.throwIfAborted();
  const launching = call.uninterrupted((signal) =>
    launch(supervisor, namesOf(toStop), namesOf(targets), signal),
  );
  // The launch goes on when the call's time runs out.
  const refusals = await withinTime({ ms: call.deadline.leftMs, signal: call.signal }, () => launching);
  if (!refusals) return targets.map(({ name }) => pendingRow(name));

  const launched = namesOf(targets).filter((name) => !refusals.has(name));
  const { readings: verified, respawned } = await verifyStart(supervisor, launched, call);
  const readings: Readings = new Map([...refusals, ...verified]);
  const down = [...readings.values()].filter(
    (reading): reading is ProcessInfo =>
      isIn(reading, 'BACKOFF', 'FATAL', 'EXITED') || respawned.has(reading.name),
  );
  const failures = await explainFailures(daemon, down, call.signal);
  const killed = await killedPids(supervisor, toStop, call.signal);
  return targets.map((before) =>
    startRow(before, readings.get(before.name)!, {
      verb,
      failure: failures.get(before.name),
      wasKilled: killed.has(before.pid),
    }),
  );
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

/** `respawned` names those that came up, died and were started again by the daemon within moments. */
async function verifyStart(
  supervisor: SupervisordClient,
  names: string[],
  call: Call,
): Promise<{ readings: Readings; respawned: Set<string> }> {
  const provenAt = Deadline.in(MIN_SURVIVAL_MS);
  const first = await watchWhile(supervisor, names, 'STARTING', waitWithProgress(call, 'Starting'));
  const running = names.filter((name) => isIn(first.get(name), 'RUNNING'));
  const later = await watchWhile(supervisor, running, 'RUNNING', { signal: call.signal, deadline: provenAt });
  const pidIn = (readings: Readings, name: string): number | null => (readings.get(name) as ProcessInfo).pid;
  const respawned = running.filter(
    (name) => isIn(later.get(name), 'STARTING', 'RUNNING') && pidIn(later, name) !== pidIn(first, name),
  );
  return { readings: new Map([...first, ...later]), respawned: new Set(respawned) };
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
  supervisor: SupervisordClient,
  stopped: ProcessInfo[],
  signal: AbortSignal,
): Promise<Set<number | null>> {
  const events = stopped.some(({ pid }) => pid) ? await recentEvents(supervisor, signal) : [];
  return new Set(events.flatMap((event) => (event.kind === 'killed' && event.pid ? [event.pid] : [])));
}

function waitWithProgress({ signal, deadline, progress }: Call, message: string): Wait {
  progress({ message });
  return { signal, deadline, onProgress: (done, total) => progress({ message, done, total }) };
}
