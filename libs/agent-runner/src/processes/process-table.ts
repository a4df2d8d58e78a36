import { execFileSync } from 'node:child_process';
import { allStatuses, bootId, environmentOf, statusOf } from '@quarterdeck/base';

interface ProcessEntry {
  pid: number;
  parent: number;
  group: number;
}

/** What the system knows of its processes. */
export interface ProcessTable {
  /** Without zombies, which in a container may never be collected. */
  living(): ProcessEntry[];
  /** Differs between any two processes that have had this id. Empty if there is none. */
  startTimeOf(pid: number): string;
  environmentOf(pid: number): string;
}

function ps(...args: string[]): string {
  try {
    return execFileSync('ps', args, { encoding: 'latin1', stdio: ['ignore', 'pipe', 'ignore'] });
  } catch {
    // The process has ended meanwhile, or is someone else's.
    return '';
  }
}

function toEntries([pid, state, parent, group]: (string | undefined)[]): ProcessEntry[] {
  if (!state || /^[ZX]/.test(state)) return [];
  return [{ pid: Number(pid), parent: Number(parent), group: Number(group) }];
}

const procTable: ProcessTable = {
  living: () =>
    allStatuses().flatMap(({ pid, parent, group, isZombie }) => (isZombie ? [] : { pid, parent, group })),
  startTimeOf(pid) {
    const status = statusOf(pid);
    return status ? `${bootId()}:${status.startTicks}` : '';
  },
  environmentOf: (pid) =>
    environmentOf(pid)
      .map((variable) => `${variable.join('=')}\0`)
      .join(''),
};

export const psTable: ProcessTable = {
  living: () =>
    ps('-A', '-o', 'pid=', '-o', 'stat=', '-o', 'ppid=', '-o', 'pgid=')
      .split('\n')
      .flatMap((line) => toEntries(line.trim().split(/\s+/))),
  startTimeOf: (pid) => ps('-o', 'lstart=', '-p', String(pid)).trim(),
  environmentOf: (pid) => ps('eww', '-o', 'command=', '-p', String(pid)),
};

export const processTable = process.platform === 'linux' ? procTable : psTable;
