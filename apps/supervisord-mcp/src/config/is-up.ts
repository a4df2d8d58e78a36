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
  const probed = await daemon.probes.assign(members, signal);
  const isJob = (member: ProcessInfo): boolean => isFinished(member) && !probed.has(member.name);
  if (!members.every((member) => member.state === 'RUNNING' || isJob(member))) return false;
  const probes = await daemon.probes.run(members, signal);
  if ([...probes.values()].some(({ failure }) => failure)) return false;
  return (await flappingNames(daemon, members, signal, () => Promise.resolve(all))).size === 0;
}
