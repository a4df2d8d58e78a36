import { countOf, listSome } from '@quarterdeck/base';
import { itemsThatFit, READS } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { resolveName } from '../hosts/names.js';
import { Matcher } from '../logs/matcher.js';
import { type LogScan, newestFirst, scanLogs } from '../logs/search.js';
import { HostInput, Name, withWarnings } from '../schemas.js';
import { defineTool } from '../services.js';

const MB = 1024 * 1024;
const MAX_OFFSET = 2000;

export const searchLogs = defineTool({
  name: 'search_logs',
  title: 'Search logs',
  description: 'Lines matching a regular expression in stdout and stderr, newest first.',
  input: z.object({
    pattern: z.string().min(1).max(1000),
    name: Name.optional().describe('Process, group or glob; default all.'),
    daemon: z.boolean().optional().describe("supervisord's own log."),
    ignore_case: z.boolean().optional(),
    context: z.int().min(0).max(10).default(2),
    limit: z.int().min(1).max(500).default(50),
    offset: z.int().min(0).max(MAX_OFFSET).default(0),
    scan_mb: z.int().min(1).default(8).describe('Per log.'),
    ...HostInput,
  }),
  output: z.object({
    matches: z.array(
      z.object({
        host: z.string().optional(),
        name: z.string(),
        stream: z.enum(['stdout', 'stderr', 'daemon']),
        line: z.string(),
        before: z.array(z.string()),
        after: z.array(z.string()),
      }),
    ),
    scanned_logs: z.int(),
    scanned_bytes: z.int(),
    total_bytes: z.int(),
    next_offset: z.int().optional(),
  }),
  annotations: READS,
  cli: {
    aliases: ['search'],
    positional: ['pattern', 'name'],
    render: ({ matches }) =>
      matches
        .map(({ host, name, stream, line, before, after }) => {
          const label = [host, name, stream].filter(Boolean).join(' ');
          const around = (text: string): string => `${label}- ${text}`;
          return [...before.map(around), `${label}: ${line}`, ...after.map(around)].join('\n');
        })
        .join(matches.some(({ before, after }) => before.length + after.length > 0) ? '\n--\n' : '\n'),
  },
  async handler(input, { services: { hosts }, signal, deadline }) {
    const { pattern, name, context, limit, offset } = input;
    const matcher = new Matcher(pattern, { ignoreCase: input.ignore_case });
    const maxBytes = input.scan_mb * MB;
    // One more than is shown tells whether there are more.
    const search = { matcher, context, maxMatches: offset + limit + 1, maxBytes, deadline };
    const { replies, warnings } = await hosts
      .read(input.host, signal, async (daemon, hostSignal) => {
        const own = input.daemon ? [undefined] : [];
        const processes = name
          ? await resolveName(daemon.supervisor, name, hostSignal)
          : input.daemon
            ? []
            : await daemon.supervisor.listProcesses(hostSignal);
        return scanLogs(daemon, [...own, ...processes], search, hostSignal);
      })
      .finally(() => matcher.close());

    const scans = replies.flatMap(({ value }) => value);
    const found = newestFirst(scans).slice(offset);
    const matches = itemsThatFit(found.slice(0, limit));
    const hasMore = matches.length < found.length;
    const end = offset + matches.length;
    const absent = scans.filter(({ ending }) => ending === 'absent');
    const data = {
      matches,
      scanned_logs: scans.filter(({ ending, scannedBytes }) => ending === 'top' || scannedBytes > 0).length,
      scanned_bytes: scans.reduce((sum, scan) => sum + scan.scannedBytes, 0),
      total_bytes: scans.reduce((sum, scan) => sum + scan.totalBytes, 0),
      next_offset: hasMore && end <= MAX_OFFSET ? end : undefined,
    };
    const absence = absent.length > 0 && `There is no log file for ${namesOf(absent)}; get_logs says why.`;
    const message = [
      `${countOf(matches.length, 'match', 'matches')}, newest first.`,
      `Scanned ${sizeOf(data.scanned_bytes)} of ${sizeOf(data.total_bytes)} in ${countOf(data.scanned_logs, 'log')}.`,
      hasMore &&
        (data.next_offset ? `Pass offset ${end} for older ones.` : 'Narrow the pattern for older ones.'),
      absence,
    ];
    const isEmpty = data.scanned_logs === 0 && 'Nothing was searched.';
    return withWarnings(
      message.filter(Boolean).join(' '),
      [...warnings, ...shortfalls(scans), ...(isEmpty ? [isEmpty] : [])],
      data,
    );
  },
});

/** Each way in which a match may have been missed, with its remedy. */
function shortfalls(scans: LogScan[]): string[] {
  const endedBy = (ending: LogScan['ending']): LogScan[] => scans.filter((scan) => scan.ending === ending);
  const largest = endedBy('bytes').reduce((most, { totalBytes }) => Math.max(most, totalBytes), 0);
  const kinds: [LogScan[], string][] = [
    [
      endedBy('bytes'),
      `older lines were not scanned; raise scan_mb (${Math.ceil(largest / MB)} covers all).`,
    ],
    [endedBy('time'), 'time ran out; name fewer processes.'],
    [endedBy('unreadable'), 'unreadable, or rotated during the search; try again, or call get_logs.'],
    [scans.filter(({ skippedBytes }) => skippedBytes > 0), 'parts that are not UTF-8 were left unread.'],
  ];
  return kinds.filter(([logs]) => logs.length > 0).map(([logs, note]) => `Logs of ${namesOf(logs)}: ${note}`);
}

function namesOf(scans: LogScan[]): string {
  const names = [...new Set(scans.map(({ host, name }) => (host ? `'${name}' on ${host}` : `'${name}'`)))];
  return listSome(names, 5);
}

function sizeOf(bytes: number): string {
  return bytes < MB ? countOf(bytes, 'byte') : `${(bytes / MB).toFixed(1)} MB`;
}
