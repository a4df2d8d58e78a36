import { READS } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { defineTool } from '../define-tool.js';
import { ActionInput, FailureFields, ProcessRow } from '../schemas.js';
import { processesView } from '../views.js';

const Output = z.object({
  reached: z.boolean(),
  processes: z.array(ProcessRow),
  line: z.string().optional(),
  earlier_line: z.string().optional(),
  cursor: z.string().optional(),
  ...FailureFields,
});

const Input = ActionInput.extend({
  state: z.enum(['RUNNING', 'STOPPED', 'EXITED', 'FATAL', 'STARTING', 'BACKOFF', 'STOPPING']).optional(),
  pattern: z.string().min(1).max(1000).optional().describe('A regular expression.'),
  stderr: z.boolean().default(false),
  cursor: z.string().optional().describe('From get_logs: match after it.'),
  failure: z.boolean().optional().describe('The next crash.'),
});

export type WaitRequest = z.output<typeof Input>;
export type WaitReply = z.input<typeof Output>;

export const waitForProcess = defineTool({
  name: 'wait_for_process',
  title: 'Wait for a state, a log line or a crash',
  description: 'Wait for a state (default RUNNING), a new log line or a crash. Ends early if it cannot come.',
  input: Input,
  output: Output,
  annotations: READS,
  cli: {
    aliases: ['wait'],
    view: ({ reached, processes, line, earlier_line, cursor, last_output }) => [
      ...(reached ? [] : processesView({ processes })),
      { facts: { line, earlier_line, last_output, cursor: reached ? undefined : cursor } },
    ],
  },
  handler: (input, context) => context.services.waiting.wait(input, context),
});
