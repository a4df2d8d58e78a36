import { randomUUID } from 'node:crypto';

export type ScriptFailure = 'start_error' | 'start_timeout';

/** What Coder calls a workspace agent: the daemon on one machine of a running workspace. */
export interface Machine {
  id: string;
  appId: string;
  name: string;
  status: string;
  lifecycle: string;
  readyAt?: string;
  disconnectedAt?: string;
  /** The chats that have touched its repositories. It keeps them in memory, so a restart forgets them. */
  touchedBy: Set<string>;
}

/** A machine beside `main`, and the state in which each of its starts ends. */
export interface MachineSeed {
  name: string;
  status?: 'connected' | 'disconnected' | 'timeout';
  lifecycle?: 'ready' | 'starting' | ScriptFailure;
}

export const MAIN_MACHINE = 'main';

export const newMachine = (name: string): Machine => ({
  id: randomUUID(),
  appId: randomUUID(),
  name,
  status: 'connecting',
  lifecycle: 'created',
  touchedBy: new Set(),
});

export const hasStarted = ({ lifecycle }: Machine): boolean =>
  ['ready', 'start_error', 'start_timeout'].includes(lifecycle);

/** A failed or slow script ends the start-up too, and leaves the machine usable. */
export const isUsable = (machine?: Machine): boolean =>
  machine?.status === 'connected' && hasStarted(machine);

export function endStartup(machine: Machine, seed: Omit<MachineSeed, 'name'>, time: string): void {
  const { status = 'connected', lifecycle = status === 'timeout' ? 'created' : 'ready' } = seed;
  Object.assign(machine, { status, lifecycle });
  if (hasStarted(machine)) machine.readyAt = time;
  if (status === 'disconnected') machine.disconnectedAt = time;
}
