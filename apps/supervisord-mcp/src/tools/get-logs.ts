import { ok, READS, ToolError, warning } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { Name } from '../schemas.js';
import { defineTool } from '../services.js';
import { readLog } from '../services/logs.js';
import { resolveOne } from '../services/names.js';

export const getLogs = defineTool({
  name: 'get_logs',
  title: 'Read a process log',
  description: "The last lines of one process's stdout or stderr, oldest first.",
  input: z.object({
    name: Name,
    lines: z.int().min(1).max(10_000).default(100),
    stderr: z.boolean().default(false),
    offset: z.int().min(0).max(100_000).default(0).describe('Newest lines to skip.'),
    cursor: z.string().optional().describe('From an earlier reply: gives only newer lines.'),
  }),
  output: z.object({
    name: z.string(),
    stream: z.enum(['stdout', 'stderr']),
    lines: z.array(z.string()),
    cursor: z.string().optional(),
    next_offset: z.int().optional(),
  }),
  annotations: READS,
  cli: { aliases: ['logs'], render: ({ lines }) => lines.join('\n') },
  async handler({ name, stderr, ...query }, { services, signal }) {
    const { supervisor } = services.hosts.one();
    if (query.cursor && query.offset > 0) {
      throw new ToolError('invalid_input', 'cursor reads forwards and offset backwards.', {
        hint: 'Pass only one of them.',
      });
    }
    const process = await resolveOne(supervisor, name, signal);
    const page = await readLog(
      supervisor,
      process,
      { ...query, stream: stderr ? 'stderr' : 'stdout' },
      signal,
    );
    const { stream, lines, cursor, nextOffset, warnings } = page;
    const message = [
      `${query.cursor ? 'Next' : 'Last'} ${lines.length} log lines: ${stream} of '${process.name}'.`,
      ...warnings,
      nextOffset && `Pass offset ${nextOffset} for older ones.`,
      page.hasNewer && 'More follow: pass the new cursor.',
    ]
      .filter(Boolean)
      .join(' ');
    const data = { name: process.name, stream, lines, cursor, next_offset: nextOffset };
    return warnings.length > 0 ? warning(message, data) : ok(message, data);
  },
});
