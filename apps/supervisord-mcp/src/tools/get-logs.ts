import { AppError } from '@quarterdeck/base';
import { READS } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { readLog } from '../logs/read.js';
import { DAEMON_LOG } from '../logs/source.js';
import { HostInput, Name, withWarnings } from '../schemas.js';
import { defineTool } from '../services.js';

export const getLogs = defineTool({
  name: 'get_logs',
  title: 'Read a process log',
  description: "The last lines of one process's stdout or stderr, oldest first.",
  input: z.object({
    name: Name.optional(),
    lines: z.int().min(1).max(10_000).default(100),
    stderr: z.boolean().default(false),
    offset: z.int().min(0).max(100_000).default(0).describe('Newest lines to skip.'),
    cursor: z.string().optional().describe('From an earlier reply: gives only newer lines.'),
    daemon: z.boolean().optional().describe("supervisord's own log, instead of name."),
    ...HostInput,
  }),
  output: z.object({
    host: z.string().optional(),
    name: z.string(),
    stream: z.enum(['stdout', 'stderr', 'daemon']),
    lines: z.array(z.string()),
    cursor: z.string().optional(),
    gap: z.enum(['certain', 'possible']).optional(),
    next_offset: z.int().optional(),
  }),
  annotations: READS,
  cli: { aliases: ['logs'], positional: ['name'], follows: true, render: ({ lines }) => lines.join('\n') },
  async handler({ name, stderr, host, daemon: isDaemonLog = false, ...query }, { services, signal }) {
    if (isDaemonLog === (name !== undefined)) {
      throw new AppError('invalid_input', 'Exactly one of name and daemon is needed.', {
        hint: "Pass name for a process's log, or daemon: true for supervisord's own.",
      });
    }
    if (query.cursor && query.offset > 0) {
      throw new AppError('invalid_input', 'cursor reads forwards and offset backwards.', {
        hint: 'Pass only one of them.',
      });
    }
    const { daemon, process, warnings } = name
      ? await services.hosts.findProcess(name, host, signal)
      : { daemon: services.hosts.one(host), process: undefined, warnings: [] };
    const page = await readLog(daemon, process, { ...query, stream: stderr ? 'stderr' : 'stdout' }, signal);
    const { stream, lines, cursor, gap, nextOffset } = page;
    const subject = process ? `${stream} of '${process.name}'` : "supervisord's own log";
    const message = [
      `${query.cursor ? 'Next' : 'Last'} ${lines.length} log lines: ${subject}.`,
      nextOffset && `Pass offset ${nextOffset} for older ones.`,
      page.hasNewer && 'More follow: pass the new cursor.',
    ];
    return withWarnings(message.filter(Boolean).join(' '), [...page.warnings, ...warnings], {
      host: daemon.host,
      ...(process ? { name: process.name, stream } : DAEMON_LOG),
      lines,
      cursor,
      gap,
      next_offset: nextOffset,
    });
  },
});
