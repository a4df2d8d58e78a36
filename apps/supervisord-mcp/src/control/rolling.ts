import { AppError } from '@quarterdeck/base';
import { type Call, failedRow, resultRow } from '@quarterdeck/mcp-core';
import { Fault, type ProcessInfo } from '@quarterdeck/supervisord-client';
import type { Daemon } from '../hosts/daemon.js';
import { listNames } from '../hosts/names.js';
import type { ActionRow } from '../schemas.js';
import { start } from './start-stop.js';

interface RollingRestart {
  /** One for each target. */
  rows: ActionRow[];
  notTouched: string[];
  /** Why it ended before the last member, and who was left. */
  halt?: string;
}

const isUp = ({ success, state }: ActionRow): boolean => success && state === 'RUNNING';

/** Restarts one member at a time, and goes on only while all that it has restarted are still up. */
export async function rollRestart(
  daemon: Daemon,
  targets: ProcessInfo[],
  call: Call,
): Promise<RollingRestart> {
  const { supervisor } = daemon;
  let rows: ActionRow[] = [];
  for (const { name } of targets) {
    call.progress({ message: `Restarting ${name}`, done: rows.length, total: targets.length });
    try {
      const readings = await supervisor.getProcesses([...rows.map((row) => row.name), name], call.signal);
      rows = rows.map((row, index) => rechecked(row, readings[index]!));
      if (!rows.every(isUp) || (rows.length > 0 && call.deadline.hasPassed)) break;
      const member = readings.at(-1)!;
      if (member instanceof Fault) throw member;
      // The member's own progress would make the count jump back.
      rows.push(...(await start(daemon, [member], 'restarted', { ...call, progress: () => undefined })));
    } catch (error) {
      call.signal.throwIfAborted();
      rows.push(failedRow(name, error));
    }
    if (!rows.every(isUp)) break;
  }

  // Each round checks the earlier members. One may also have gone down while the last member started.
  if (rows.length > 1 && rows.length === targets.length && rows.every(isUp)) {
    const readings = await supervisor.getProcesses(
      rows.map((row) => row.name),
      call.signal,
    );
    rows = rows.map((row, index) => rechecked(row, readings[index]!));
  }

  const notTouched = targets.slice(rows.length).map(({ name }) => name);
  if (notTouched.length === 0) return { rows, notTouched };
  const reason = rows.find((row) => !isUp(row))?.message ?? 'The time ran out; allow more timeout_seconds.';
  return {
    rows: [
      ...rows,
      ...notTouched.map((name) => resultRow(name, `Process '${name}' was not touched.`, 'warning')),
    ],
    notTouched,
    halt:
      `The rolling restart halted with ${rows.filter(isUp).length} of ${targets.length} restarted. ` +
      `${reason} Not touched: ${listNames(notTouched)}.`,
  };
}

function rechecked(row: ActionRow, now: ProcessInfo | Fault): ActionRow {
  if (now instanceof Fault) return failedRow(row.name, now);
  const { name, state, pid } = now;
  if (state === 'RUNNING' && pid === row.pid) return row;
  const error = new AppError('upstream', `Process '${name}' came up, but went down again. It is ${state}.`, {
    hint: `Call diagnose_process for '${name}', remove the cause, then restart again.`,
  });
  return { ...failedRow(name, error), state, pid };
}
