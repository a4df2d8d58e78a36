import { READS } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { defineTool } from '../define-tool.js';
import { FailureFields, HostInput, ProcessRow, Target } from '../schemas.js';
import { processesView } from '../views.js';

const Input = z.object({ name: Target, ...HostInput });

const Output = z.object({
  process: ProcessRow.extend({
    group: z.string(),
    stdout_logfile: z.string().optional(),
    stderr_logfile: z.string().optional(),
    ...FailureFields,
  }).optional(),
  processes: z.array(ProcessRow).optional(),
});

export type StatusRequest = z.output<typeof Input>;
export type StatusReply = z.input<typeof Output>;

export const getProcessStatus = defineTool({
  name: 'get_process_status',
  title: 'Get the status of a process or group',
  description:
    'The state, CPU and memory of one process, with its true exit status and last output if it failed; or of each member of a group.',
  input: Input,
  output: Output,
  annotations: READS,
  cli: {
    aliases: ['status'],
    several: 'each',
    withoutTarget: 'list_processes',
    view: ({ process, processes }) => [
      ...processesView({ processes: process ? [process] : processes }),
      process && {
        facts: {
          stdout_log: process.stdout_logfile,
          stderr_log: process.stderr_logfile,
          last_output: process.last_output,
        },
      },
    ],
  },
  handler: (input, context) => context.services.diagnosis.status(input, context),
});
