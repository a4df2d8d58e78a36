import { allStatuses, residentKilobytesOf, startTimeOf, treeOf } from '@quarterdeck/base';
import type { ProcessInfo } from '@quarterdeck/supervisord-client';
import type { Daemon } from '../hosts/daemon.js';
import type { Usage } from '../schemas.js';

const rounded = (value: number): number => Math.round(value * 10) / 10;

/** What each process and its descendants use, by name. Empty unless the daemon is provably on this host. */
export async function usageOf(
  daemon: Daemon,
  processes: ProcessInfo[],
  signal: AbortSignal,
): Promise<Map<string, Usage>> {
  const usage = new Map<string, Usage>();
  const daemonPid = processes.some(({ pid }) => pid) ? await daemon.localPid(signal) : undefined;
  if (!daemonPid) return usage;
  const statuses = allStatuses();
  for (const { name, pid } of processes) {
    const root = statuses.find((status) => status.pid === pid && status.parent === daemonPid);
    if (!root) continue;
    const tree = treeOf([root], statuses);
    const seconds = tree.reduce((sum, { cpuSeconds }) => sum + cpuSeconds, 0);
    usage.set(name, {
      cpu_seconds: rounded(seconds),
      cpu_percent: rounded((100 * seconds) / Math.max(1, Date.now() / 1000 - startTimeOf(root))),
      memory_mb: rounded(tree.reduce((sum, member) => sum + residentKilobytesOf(member.pid), 0) / 1024),
      process_count: tree.length,
    });
  }
  return usage;
}
