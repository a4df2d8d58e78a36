import { commandLineOf } from '@quarterdeck/base';

/** Whether a process of this machine is a supervisord, going by its command line. */
export function isSupervisord(pid: number): boolean {
  return /supervisord(?:\0|$)/.test(commandLineOf(pid));
}
