import { READS } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { defineTool } from '../define-tool.js';
import { HostInput, Name } from '../schemas.js';
import { Moment } from '../time/moment.js';

const Input = z.object({
  name: Name.optional(),
  lines: z.int().min(1).max(10_000).default(100),
  stderr: z.boolean().default(false),
  offset: z.int().min(0).max(100_000).default(0).describe('Newest lines to skip.'),
  cursor: z.string().optional().describe('From an earlier reply: gives only newer lines.'),
  daemon: z.boolean().optional().describe("supervisord's own log, instead of name."),
  ...HostInput,
  since: Moment.optional().describe('1h, or a time.'),
  before: z.string().optional().describe('A cursor: offset counts from there.'),
});

const Output = z.object({
  host: z.string().optional(),
  name: z.string(),
  stream: z.enum(['stdout', 'stderr', 'daemon']),
  lines: z.array(z.string()),
  cursor: z.string().optional(),
  gap: z.enum(['certain', 'possible']).optional(),
  next_offset: z.int().optional(),
  has_newer: z.boolean().optional(),
});

export type LogsRequest = z.output<typeof Input>;
export type LogsReply = z.input<typeof Output>;

export const getLogs = defineTool({
  name: 'get_logs',
  title: 'Read a process log',
  description: "The last lines of a process's or group's stdout or stderr, oldest first.",
  input: Input,
  output: Output,
  annotations: READS,
  cli: { aliases: ['logs'], positional: ['name'], follows: true, render: ({ lines }) => lines.join('\n') },
  handler: (input, context) => context.services.logs.read(input, context),
});
