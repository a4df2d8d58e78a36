import type { Check } from '@quarterdeck/mcp-core';
import type { Services } from './services.js';
import { countStates, describeCounts, isUnhealthy } from './services/health.js';

export async function doctor({ supervisor, addressSource }: Services, signal: AbortSignal): Promise<Check[]> {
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
      repair: unhealthy && `See why with \`supervisord-mcp status ${unhealthy.name}\`.`,
    },
  ];
}
