import { column, type Prompt } from '@quarterdeck/mcp-core';

export const prompts: Prompt[] = [
  {
    name: 'triage_service',
    title: 'Triage a failing service',
    description: 'Finds out why a process is down or flapping, and proposes the repair.',
    arguments: [
      {
        name: 'name',
        description: 'A process or group. By default all that are unhealthy.',
        values: (read) => column(read, 'list_processes', ['processes', 'name'], { limit: 500 }),
      },
    ],
    tools: ['diagnose_process', 'get_timeline', 'search_logs', 'get_process_config', 'reload_config'],
    steps: ({ name }) => [
      `Find out what is wrong with ${name ?? 'the unhealthy processes'}.`,
      `1. Call diagnose_process${name ? ` with name ${name}` : ' without a name'}.`,
      '2. If the evidence does not settle it, use get_timeline for the order of events and config changes, search_logs for the first error, get_process_config for the command, and reload_config for edits not yet applied.',
      '3. Tell me the cause, the lines that show it, what is still uncertain, and the smallest repair.',
      'Change nothing until I agree.',
    ],
  },
];
