import { READS } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { defineTool } from '../define-tool.js';
import { HostInput, MAX_SEARCH_OFFSET, Name } from '../schemas.js';
import { Moment } from '../time/moment.js';

const Input = z.object({
  pattern: z.string().min(1).max(1000),
  name: Name.optional().describe('Process, group or glob; default all.'),
  daemon: z.boolean().optional().describe("supervisord's own log."),
  ignore_case: z.boolean().optional(),
  context: z.int().min(0).max(10).default(2),
  limit: z.int().min(1).max(500).default(50),
  offset: z.int().min(0).max(MAX_SEARCH_OFFSET).default(0),
  scan_mb: z.int().min(1).default(8).describe('Per log.'),
  ...HostInput,
  since: Moment.optional().describe('1h, or a time.'),
});

const Output = z.object({
  matches: z.array(
    z.object({
      host: z.string().optional(),
      name: z.string(),
      stream: z.enum(['stdout', 'stderr', 'daemon']),
      line: z.string(),
      before: z.array(z.string()),
      after: z.array(z.string()),
      earlier_file: z.string().optional(),
    }),
  ),
  scanned_logs: z.int(),
  scanned_bytes: z.int(),
  total_bytes: z.int(),
  next_offset: z.int().optional(),
});

export type SearchRequest = z.output<typeof Input>;
export type SearchReply = z.input<typeof Output>;

export const searchLogs = defineTool({
  name: 'search_logs',
  title: 'Search logs',
  description: 'Lines matching a regular expression in stdout and stderr, newest first.',
  input: Input,
  output: Output,
  annotations: READS,
  cli: {
    aliases: ['search'],
    positional: ['pattern', 'name'],
    render: ({ matches }) =>
      matches
        .map(({ host, name, stream, line, before, after, earlier_file }) => {
          const label = [host, name, stream, earlier_file && '(earlier)'].filter(Boolean).join(' ');
          const around = (text: string): string => `${label}- ${text}`;
          return [...before.map(around), `${label}: ${line}`, ...after.map(around)].join('\n');
        })
        .join(matches.some(({ before, after }) => before.length + after.length > 0) ? '\n--\n' : '\n'),
  },
  handler: (input, context) => context.services.logs.search(input, context),
});
