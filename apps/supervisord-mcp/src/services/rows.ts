import type { ProcessInfo } from '@quarterdeck/supervisord-client';
import type * as z from 'zod';
import { type ProcessRow, toProcessRow } from '../schemas.js';
import type { Daemon } from './daemon.js';
import { flappingNames } from './flapping.js';
import { countStates, describeCounts, isUnhealthy } from './health.js';
import { usageOf } from './usage.js';

/** The output schema drops `isTroubled`. */
export type Row = z.output<typeof ProcessRow> & { isTroubled: boolean };

export async function rowsOf(
  daemon: Daemon,
  processes: ProcessInfo[],
  { usage }: { usage: boolean },
  signal: AbortSignal,
): Promise<Row[]> {
  const flapping = await flappingNames(daemon.supervisor, processes, signal);
  const used = usage ? await usageOf(daemon, processes, signal) : undefined;
  return processes.map((process) => ({
    ...(daemon.host && { host: daemon.host }),
    ...toProcessRow(process),
    ...(flapping.has(process.name) && { flapping: true }),
    ...used?.get(process.name),
    isTroubled: flapping.has(process.name) || isUnhealthy(process),
  }));
}

export function troubledFirst(rows: Row[]): Row[] {
  return [...rows.filter((row) => row.isTroubled), ...rows.filter((row) => !row.isTroubled)];
}

/** @example "3 RUNNING, 1 FATAL; 1 flapping" */
export function describeRows(rows: Row[]): string {
  const flapping = rows.filter((row) => row.flapping).length;
  return describeCounts(countStates(rows)) + (flapping > 0 ? `; ${flapping} flapping` : '');
}
