import { type Check, failedCheck } from '@quarterdeck/base';
import { countStates, describeCounts, isUnhealthy } from './diagnosis/health.js';
import type { Daemon } from './hosts/daemon.js';
import { checkProbes } from './probes/doctor.js';
import type { Services } from './services.js';

export async function doctor({ hosts }: Services, signal: AbortSignal): Promise<Check[]> {
  const all = hosts.all.map(async (daemon) => {
    if (!daemon.host) return checksOf(daemon, signal);
    const checks = await checksOf(daemon, signal).catch((error: unknown) => [failedCheck('daemon', error)]);
    return checks.map((check) => ({ ...check, name: `${daemon.host} ${check.name}` }));
  });
  return [...(await Promise.all(all)).flat(), ...(await checkProbes(hosts, signal))];
}

async function checksOf({ host, supervisor, addressSource }: Daemon, signal: AbortSignal): Promise<Check[]> {
  const { version, pid } = await supervisor.describe(signal);
  const processes = await supervisor.listProcesses(signal);
  const unhealthy = processes.find(isUnhealthy);
  return [
    { name: 'address', status: 'ok', detail: `${supervisor.address}, from ${addressSource}` },
    { name: 'daemon', status: 'ok', detail: `supervisord ${version}, pid ${pid}` },
    {
      name: 'processes',
      status: unhealthy ? 'warning' : 'ok',
      detail: describeCounts(countStates(processes)),
      repair:
        unhealthy &&
        `See why with \`supervisord-mcp diagnose-process ${unhealthy.name}${host ? ` --host ${host}` : ''}\`.`,
    },
  ];
}
