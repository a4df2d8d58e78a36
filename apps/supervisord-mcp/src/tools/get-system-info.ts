import { ok, READS } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { defineTool } from '../services.js';
import { countStates, describeCounts } from '../services/health.js';

export const getSystemInfo = defineTool({
  name: 'get_system_info',
  title: 'Describe the daemon',
  description: "The daemon's address, version, state and pid, and how many processes are in each state.",
  input: z.object({}),
  output: z.object({
    address: z.string(),
    version: z.string(),
    api_version: z.string(),
    identification: z.string(),
    state: z.string(),
    pid: z.int(),
    total_count: z.int(),
    states: z.array(z.object({ state: z.string(), count: z.int() })),
  }),
  annotations: READS,
  cli: { aliases: ['info'] },
  async handler(_, { services: { supervisor }, signal }) {
    const [{ apiVersion, ...daemon }, processes] = await Promise.all([
      supervisor.describe(signal),
      supervisor.listProcesses(signal),
    ]);
    const counts = countStates(processes);
    return ok(
      `Supervisord System Information: ${daemon.version} is ${daemon.state}. Processes: ${describeCounts(counts)}.`,
      {
        ...daemon,
        address: supervisor.address,
        api_version: apiVersion,
        total_count: processes.length,
        states: Object.entries(counts).map(([state, count]) => ({ state, count })),
      },
    );
  },
});
