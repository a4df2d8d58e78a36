// Linux's /proc. Elsewhere, and for a process that has just ended, there is simply no answer.
import fs from 'node:fs';

export interface ProcessStatus {
  pid: number;
  parent: number;
  group: number;
  /** It has ended, but its parent has yet to collect it. In a container that may never happen. */
  isZombie: boolean;
  startTicks: number;
  /** Its own, and that of its children that have ended. */
  cpuSeconds: number;
}

/** Fixed by the kernel's interface, whatever its own tick rate. */
const TICKS_PER_SECOND = 100;

function orEmpty(read: () => string): string {
  try {
    return read();
  } catch {
    return '';
  }
}

const read = (file: string): string => orEmpty(() => fs.readFileSync(`/proc/${file}`, 'utf8'));

export function statusOf(pid: number): ProcessStatus | undefined {
  const text = read(`${pid}/stat`);
  if (!text) return undefined;
  // The name before these fields may hold spaces and brackets.
  const rest = text.slice(text.lastIndexOf(')') + 2);
  const fields = rest.split(' ').map(Number);
  const ticks = fields.slice(11, 15).reduce((sum, part) => sum + part);
  return {
    pid,
    parent: fields[1]!,
    group: fields[2]!,
    isZombie: /^[ZX]/.test(rest),
    startTicks: fields[19]!,
    cpuSeconds: ticks / TICKS_PER_SECOND,
  };
}

export function allStatuses(): ProcessStatus[] {
  return fs.readdirSync('/proc').flatMap((name) => (/^\d+$/.test(name) && statusOf(Number(name))) || []);
}

/** These processes and their descendants among `all`, each once. */
export function treeOf<T extends Pick<ProcessStatus, 'pid' | 'parent'>>(roots: T[], all: T[]): T[] {
  const tree = new Set(roots);
  for (const { pid } of tree) for (const status of all) if (status.parent === pid) tree.add(status);
  return [...tree];
}

/** Differs between any two starts of the machine. */
export function bootId(): string {
  return read('sys/kernel/random/boot_id').trim();
}

/** Epoch seconds. */
export function startTimeOf({ startTicks }: ProcessStatus): number {
  return Date.now() / 1000 - Number.parseFloat(read('uptime')) + startTicks / TICKS_PER_SECOND;
}

export function residentKilobytesOf(pid: number): number {
  return Number(/^VmRSS:\s+(\d+)/m.exec(read(`${pid}/status`))?.[1] ?? 0);
}

export function commandLineOf(pid: number): string {
  return read(`${pid}/cmdline`);
}

/** The files that it holds open, apart from its standard streams. */
export function openFilesOf(pid: number): string[] {
  return orEmpty(() => fs.readdirSync(`/proc/${pid}/fd`).join(' '))
    .split(' ')
    .filter((descriptor) => Number(descriptor) > 2)
    .map((descriptor) => orEmpty(() => fs.readlinkSync(`/proc/${pid}/fd/${descriptor}`)))
    .filter((target) => target.startsWith('/'));
}

export function sharesMountsWith(pid: number): boolean {
  const [theirs, ours] = [pid, 'self'].map((id) => orEmpty(() => fs.readlinkSync(`/proc/${id}/ns/mnt`)));
  return theirs !== '' && theirs === ours;
}

export function environmentOf(pid: number): [name: string, value: string][] {
  return read(`${pid}/environ`)
    .split('\0')
    .filter(Boolean)
    .map((entry) => [entry.split('=', 1)[0]!, entry.slice(entry.indexOf('=') + 1)]);
}
