import fs from 'node:fs';
import { bootId, statusOf } from '@quarterdeck/base';

/** Equal for processes that see the same pids. Undefined where /proc does not say. */
function place(): string | undefined {
  try {
    return `${bootId()}/${fs.readlinkSync('/proc/self/ns/pid')}/${process.getuid?.()}`;
  } catch {
    return undefined;
  }
}

function nameOf(pid: number): string {
  const status = statusOf(pid);
  return `${place()} ${pid} ${status?.isZombie ? 'ended' : status?.startTicks}`;
}

let own: string | undefined;

/** A name for this process that no later one with its pid has. */
export const thisProcess = (): string => (own ??= nameOf(process.pid));

/** True only if that is certain, as it is after a restart on the same machine. It spares the wait for a lease. */
export function hasExited(name: string): boolean {
  const [where, pid] = name.split(' ');
  return name !== thisProcess() && where === place() && name !== nameOf(Number(pid));
}
