import { AppError, Deadline, isAppError } from '@quarterdeck/base';
import { type Call, failedRow, type ResultRow, resultRow } from '@quarterdeck/mcp-core';
import { type ConfigChanges, Fault, type ProcessInfo } from '@quarterdeck/supervisord-client';
import { withWarning } from '../control/action-rows.js';
import { type SurvivorCheck, watchForSurvivors } from '../control/survivors.js';
import { unresponsive, verifyStart } from '../control/verify.js';
import { watchWhile } from '../control/watch.js';
import { explainFailures } from '../diagnosis/failures.js';
import type { Daemon } from '../hosts/daemon.js';
import { listNames } from '../hosts/names.js';
import { maskFor } from './secrets.js';

export interface GroupChange {
  group: string;
  kind: keyof ConfigChanges;
}

/** What was there before a swap. */
export interface Swap {
  wereRunning: ProcessInfo[];
  findSurvivors: SurvivorCheck;
}

const METHODS = {
  added: ['addProcessGroup'],
  changed: ['removeProcessGroup', 'addProcessGroup'],
  removed: ['removeProcessGroup'],
};
const MAX_STOP_MS = 3_600_000;

const namesOf = (processes: ProcessInfo[]): string[] => processes.map(({ name }) => name);

const listed = (processes: ProcessInfo[]): string => listNames(namesOf(processes));

async function membersOf(daemon: Daemon, group: string, signal: AbortSignal): Promise<ProcessInfo[]> {
  return (await daemon.supervisor.listProcesses(signal)).filter((process) => process.group === group);
}

/** Stops the group and puts the files' version in its place. */
export async function swapGroup(
  daemon: Daemon,
  { group, kind }: GroupChange,
  signal: AbortSignal,
): Promise<Swap> {
  const { supervisor } = daemon;
  const members = kind === 'added' ? [] : await membersOf(daemon, group, signal);
  const findSurvivors = await watchForSurvivors(daemon, members, signal);
  await supervisor.request('stop', namesOf(members), signal);
  await watchWhile(supervisor, namesOf(members), 'STOPPING', { signal, deadline: Deadline.in(MAX_STOP_MS) });
  // Both calls go in one request, so that a crash of this server cannot leave the group removed.
  const replies = await supervisor.batch(
    METHODS[kind].map((method) => [method, group]),
    signal,
  );
  const fault = replies.find((reply) => reply instanceof Fault);
  if (!fault) return { wereRunning: members.filter(({ pid }) => pid), findSurvivors };
  const stopped = members.length > 0 ? ' Its processes were stopped.' : '';
  throw new AppError(fault.code, `Group '${group}' could not be ${kind}. ${fault.message}${stopped}`, {
    hint: 'Call reload_config and list_processes to see where it stands, then apply_config again.',
  });
}

/** Watches a swapped group come up. It starts nothing: the daemon has started what has autostart. */
export async function verifyGroup(
  daemon: Daemon,
  change: GroupChange,
  { wereRunning, findSurvivors }: Swap,
  call: Pick<Call, 'signal' | 'deadline'>,
): Promise<{ row: ResultRow; isUp: boolean }> {
  const [row, survivors] = await Promise.all([
    watchGroup(daemon, change, wereRunning, call),
    findSurvivors(call.signal),
  ]);
  // What the old version left behind says nothing against the new one.
  return { row: withWarning(row, [...survivors.values()].slice(0, 3).join(' ')), isUp: row.status === 'ok' };
}

async function watchGroup(
  daemon: Daemon,
  { group, kind }: GroupChange,
  wereRunning: ProcessInfo[],
  { signal, deadline }: Pick<Call, 'signal' | 'deadline'>,
): Promise<ResultRow> {
  const done = `Group '${group}' ${kind}.`;
  if (kind === 'removed') return resultRow(group, done);
  try {
    const names = namesOf(await membersOf(daemon, group, signal));
    const { readings, ended, probes, isDone } = await verifyStart(daemon, names, { signal, deadline });
    const members = [...readings.values()].map((reading) => {
      if (reading instanceof Fault) throw reading;
      return reading;
    });
    const down = ended.filter((member) => !isDone(member));
    if (down.length > 0) throw await startFailure(daemon, down, signal);
    const silent = [...probes].find(([, { failure }]) => failure);
    if (silent) throw unresponsive(...silent);

    const labelOf = ({ name, state }: ProcessInfo): string =>
      state === 'RUNNING' ? `RUNNING, ${probes.has(name) ? 'probe passed' : 'not probed'}` : state;
    const states = [...new Set(members.map(labelOf))].map(
      (label) => `${label}: ${listed(members.filter((member) => labelOf(member) === label))}.`,
    );
    const idle = members.filter(({ state }) => state === 'STOPPED');
    const isStarting = members.some(({ state }) => state === 'STARTING');
    const isLeftDown = idle.some(({ name }) => namesOf(wereRunning).includes(name));
    if (idle.length > 0) states.push('What has no autostart waits for start_process.');
    if (isStarting) states.push('Call get_process_status to see how the start ends.');
    return resultRow(group, [done, ...states].join(' '), isStarting || isLeftDown ? 'warning' : 'ok');
  } catch (error) {
    if (!isAppError(error)) throw error;
    return failedRow(group, new AppError(error.code, `${done} ${error.message}`, { hint: error.hint }));
  }
}

async function startFailure(daemon: Daemon, down: ProcessInfo[], signal: AbortSignal): Promise<AppError> {
  const { name } = down[0]!;
  const { cause } = (await explainFailures(daemon, down.slice(0, 1), signal)).get(name)!;
  const mask = await maskFor(daemon, { texts: [cause] }, signal);
  const others = down.length > 1 ? ` Also down: ${listed(down.slice(1))}.` : '';
  return new AppError('upstream', `But '${name}' failed to start: ${mask(cause)}.${others}`, {
    hint: `The new configuration is in force. Call diagnose_process for '${name}' and remove the cause.`,
  });
}
