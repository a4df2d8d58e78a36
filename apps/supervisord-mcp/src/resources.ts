import type { ReadTool, Resource } from '@quarterdeck/mcp-core';
import type * as z from 'zod';
import type { ProcessRow } from './schemas.js';

type Row = z.output<typeof ProcessRow>;
type Rows = { process?: Row; processes?: Row[]; total_count?: number };

async function processNames(read: ReadTool): Promise<Record<string, string>[]> {
  const { processes = [] } = ((await read('list_processes', { limit: 500 })) ?? {}) as Rows;
  return processes.map(({ name, host }) => ({ name, ...(host && { host }) }));
}

/** Uptime and CPU always move, and are no news. */
function states({ process, processes = [], total_count }: Rows): unknown {
  const rows = process ? [process] : processes;
  return [
    total_count,
    rows.map(({ host, name, state, pid, flapping, probe }) => [host, name, state, pid, flapping, probe]),
  ];
}

export const resources: Resource[] = [
  {
    uri: 'supervisord://processes',
    name: 'processes',
    description: 'The processes and their states, unhealthy ones first.',
    tool: 'list_processes',
    fingerprint: states,
  },
  {
    uri: 'supervisord://processes/{name}',
    name: 'process',
    description: 'The state of a process or group.',
    tool: 'get_process_status',
    instances: processNames,
    fingerprint: states,
  },
  {
    uri: 'supervisord://logs/{name}',
    name: 'log',
    description: 'The last lines of stdout; with ?stderr=true, of stderr.',
    tool: 'get_logs',
    instances: processNames,
  },
];
