import { READS } from '@quarterdeck/mcp-core';
import { table } from '@quarterdeck/terminal';
import * as z from 'zod';
import { defineTool } from '../define-tool.js';
import { countStates, describeCounts } from '../diagnosis/health.js';
import { HostInput, withWarnings } from '../schemas.js';

const DaemonRow = z.object({
  host: z.string().optional(),
  address: z.string(),
  version: z.string(),
  api_version: z.string(),
  identification: z.string(),
  state: z.string(),
  pid: z.int(),
  total_count: z.int(),
});

export const getSystemInfo = defineTool({
  name: 'get_system_info',
  title: 'Describe the daemon',
  description: "The daemon's address, version, state and pid, and how many processes are in each state.",
  input: z.object(HostInput),
  output: DaemonRow.partial().extend({
    total_count: z.int(),
    states: z.array(z.object({ state: z.string(), count: z.int() })),
    hosts: z.array(DaemonRow).optional(),
  }),
  annotations: READS,
  cli: {
    aliases: ['info'],
    view: ({ hosts, address, api_version, identification, pid }) => [
      hosts
        ? table(hosts, [
            'host',
            'state',
            'version',
            { field: 'total_count', heading: 'processes' },
            'address',
            'pid',
          ])
        : { facts: { address, api_version, identification, pid } },
    ],
  },
  async handler({ host }, { services: { hosts }, signal }) {
    const { replies, warnings } = await hosts.read(host, signal, ({ supervisor }, hostSignal) =>
      Promise.all([supervisor.describe(hostSignal), supervisor.listProcesses(hostSignal)]),
    );
    const rows = replies.map(({ daemon, value: [{ apiVersion, ...info }, { length }] }) => ({
      ...info,
      host: daemon.host,
      address: daemon.supervisor.address,
      api_version: apiVersion,
      total_count: length,
    }));
    const processes = replies.flatMap(({ value }) => value[1]);
    const counts = countStates(processes);
    const daemons = rows.map((row) => `${row.version}${row.host ? ` on ${row.host}` : ''} is ${row.state}`);
    return withWarnings(
      `Supervisord System Information: ${daemons.join(', ')}. Processes: ${describeCounts(counts)}.`,
      warnings,
      {
        ...(host || hosts.all.length === 1 ? rows[0] : { hosts: rows }),
        total_count: processes.length,
        states: Object.entries(counts).map(([state, count]) => ({ state, count })),
      },
    );
  },
});
