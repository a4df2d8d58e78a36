import type { ProcessInfo } from '@quarterdeck/supervisord-client';
import type * as z from 'zod';
import type { Daemon } from '../hosts/daemon.js';
import { describeProbe } from '../probes/probes.js';
import { type ProcessRow, toProcessRow } from '../schemas.js';
import { flappingNames } from './flapping.js';
import { countStates, describeCounts, isUnhealthy } from './health.js';
import { usageOf } from './usage.js';

/** The output schema drops `isTroubled`. */
export type Row = z.output<typeof ProcessRow> & { isTroubled: boolean };

/** `listed` is every process of the daemon, if that is at hand. */
export async function rowsOf(
  daemon: Daemon,
  processes: ProcessInfo[],
  { usage, listed }: { usage: boolean; listed?: ProcessInfo[] },
  signal: AbortSignal,
): Promise<Row[]> {
  const listAll = async (): Promise<ProcessInfo[]> => listed ?? daemon.supervisor.listProcesses(signal);
  const [flapping, probes] = await Promise.all([
    flappingNames(daemon, processes, signal, listAll),
    daemon.probes.run(processes, signal),
  ]);
  const used = usage ? await usageOf(daemon, processes, signal) : undefined;
  return processes.map((process) => {
    const probe = probes.get(process.name);
    return {
      ...(daemon.host && { host: daemon.host }),
      ...toProcessRow(process),
      ...(flapping.has(process.name) && { flapping: true }),
      ...used?.get(process.name),
      ...(probe && { probe: probe.failure ? 'failed' : 'passed' }),
      ...(probe?.failure && { detail: `unresponsive: ${describeProbe(probe)}` }),
      isTroubled: flapping.has(process.name) || isUnhealthy(process) || Boolean(probe?.failure),
    };
  });
}

export function troubledFirst(rows: Row[]): Row[] {
  return [...rows.filter((row) => row.isTroubled), ...rows.filter((row) => !row.isTroubled)];
}

/** @example "3 RUNNING, 1 FATAL; 1 flapping" */
export function describeRows(rows: Row[]): string {
  const troubles = Object.entries({
    flapping: rows.filter((row) => row.flapping).length,
    unresponsive: rows.filter((row) => row.probe === 'failed').length,
  }).flatMap(([word, count]) => (count > 0 ? `${count} ${word}` : []));
  return [describeCounts(countStates(rows)), ...troubles].join('; ');
}
