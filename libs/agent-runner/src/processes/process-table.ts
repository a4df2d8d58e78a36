import { execFileSync } from 'node:child_process';
import fs from 'node:fs';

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
  birthOf(pid: number): string;
  environmentOf(pid: number): string;
}

function orEmpty(read: () => string): string {
  try {
    return read();
  } catch {
    // The process has ended meanwhile, or is someone else's.
    return '';
  }
}

const proc = (file: string): string => orEmpty(() => fs.readFileSync(`/proc/${file}`, 'latin1'));
const ps = (...args: string[]): string =>
  orEmpty(() => execFileSync('ps', args, { encoding: 'latin1', stdio: ['ignore', 'pipe', 'ignore'] }));

/** The fields after the program's name, which may itself hold spaces and brackets. */
function statusOf(pid: number | string): string[] {
  const line = proc(`${pid}/stat`);
  return line.slice(line.lastIndexOf(')') + 2).split(' ');
}

function toEntries([pid, state, parent, group]: (string | undefined)[]): ProcessEntry[] {
  if (!state || /^[ZX]/.test(state)) return [];
  return [{ pid: Number(pid), parent: Number(parent), group: Number(group) }];
}

const procTable: ProcessTable = {
  living: () =>
    fs
      .readdirSync('/proc')
      .filter((name) => /^\d+$/.test(name))
      .flatMap((pid) => toEntries([pid, ...statusOf(pid)])),
  birthOf(pid) {
    const ticks = statusOf(pid)[19];
    return ticks ? `${proc('sys/kernel/random/boot_id').trim()}:${ticks}` : '';
  },
  environmentOf: (pid) => proc(`${pid}/environ`),
};

export const psTable: ProcessTable = {
  living: () =>
    ps('-A', '-o', 'pid=', '-o', 'stat=', '-o', 'ppid=', '-o', 'pgid=')
      .split('\n')
      .flatMap((line) => toEntries(line.trim().split(/\s+/))),
  birthOf: (pid) => ps('-o', 'lstart=', '-p', String(pid)).trim(),
  environmentOf: (pid) => ps('eww', '-o', 'command=', '-p', String(pid)),
};

export const processTable = process.platform === 'linux' ? procTable : psTable;
