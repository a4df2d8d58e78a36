import type { ProcessInfo } from '@quarterdeck/supervisord-client';
import { flappingNames } from '../diagnosis/flapping.js';
import { isFinished } from '../diagnosis/health.js';
import type { Daemon } from '../hosts/daemon.js';

/** Whether every member of the group runs steadily and passes its probe, or has finished its job. `all` is every process of the daemon. */
export async function isGroupUp(
  daemon: Daemon,
  group: string,
  all: ProcessInfo[],
  signal: AbortSignal,
): Promise<boolean> {
  const members = all.filter((process) => process.group === group);
  if (!members.every((member) => member.state === 'RUNNING' || isFinished(member))) return false;
  const probes = await daemon.probes.run(members, signal);
  if ([...probes.values()].some(({ failure }) => failure)) return false;
  return (await flappingNames(daemon.supervisor, members, signal, () => Promise.resolve(all))).size === 0;
}
