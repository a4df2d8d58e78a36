import path from 'node:path';
import { countOf } from '@quarterdeck/base';
import { READS } from '@quarterdeck/mcp-core';
import { MAX_LINE_BYTES } from '@quarterdeck/supervisord-client';
import * as z from 'zod';
import { selectByName } from '../hosts/names.js';
import { Matcher } from '../logs/matcher.js';
import { namesOf, notesOnLogs } from '../logs/notes.js';
import { type LogScan, matchesThatFit, newestFirst, scanLogs } from '../logs/search.js';
import { HostInput, Name, withWarnings } from '../schemas.js';
import { defineTool } from '../services.js';
import { isoTime, Moment, parseMoment } from '../time/moment.js';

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
    since: Moment.optional().describe('1h, or a time.'),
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
        earlier_file: z.string().optional(),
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
        .map(({ host, name, stream, line, before, after, earlier_file }) => {
          const label = [host, name, stream, earlier_file && '(earlier)'].filter(Boolean).join(' ');
          const around = (text: string): string => `${label}- ${text}`;
          return [...before.map(around), `${label}: ${line}`, ...after.map(around)].join('\n');
        })
        .join(matches.some(({ before, after }) => before.length + after.length > 0) ? '\n--\n' : '\n'),
  },
  async handler(input, { services: { hosts }, signal, deadline }) {
    const { pattern, name, context, limit, offset } = input;
    const since = input.since === undefined ? undefined : parseMoment(input.since, 'since');
    const matcher = new Matcher(pattern, { ignoreCase: input.ignore_case });
    const maxBytes = input.scan_mb * MB;
    // One more than is shown tells whether there are more.
    const search = { matcher, context, maxMatches: offset + limit + 1, maxBytes, deadline, since };
    const { replies, warnings } = await hosts
      .read(input.host, signal, async (daemon, hostSignal) => {
        const own = input.daemon ? [undefined] : [];
        const all = await daemon.supervisor.listProcesses(hostSignal);
        const chosen = name ? selectByName(all, name) : input.daemon ? [] : all;
        return scanLogs(daemon, { processes: [...own, ...chosen], all }, search, hostSignal);
      })
      .finally(() => matcher.close());

    const scans = replies.flatMap(({ value }) => value.scans);
    warnings.push(...replies.flatMap(({ value }) => value.warnings));
    const found = newestFirst(scans).slice(offset);
    const matches = matchesThatFit(found.slice(0, limit));
    const hasMore = matches.length < found.length;
    const end = offset + matches.length;
    const absent = scans.filter(({ ending }) => ending === 'absent');
    const data = {
      matches,
      scanned_logs: scans.filter(
        ({ ending, scannedBytes }) => ['top', 'since'].includes(ending) || scannedBytes > 0,
      ).length,
      scanned_bytes: scans.reduce((sum, scan) => sum + scan.scannedBytes, 0),
      total_bytes: scans.reduce((sum, scan) => sum + scan.totalBytes, 0),
      next_offset: hasMore && end <= MAX_OFFSET ? end : undefined,
    };
    const absence = absent.length > 0 && `There is no log file for ${namesOf(absent)}; get_logs says why.`;
    const earlier = matches.filter((match) => match.earlier_file).length;
    const message = [
      `${countOf(matches.length, 'match', 'matches')}${since === undefined ? '' : ` since ${isoTime(since)}`}, newest first.`,
      earlier > 0 && `${earlier} from before an apply, marked with earlier_file.`,
      `Scanned ${sizeOf(data.scanned_bytes)} of ${sizeOf(data.total_bytes)} in ${countOf(data.scanned_logs, 'log')}.`,
      hasMore &&
        (data.next_offset ? `Pass offset ${end} for older ones.` : 'Narrow the pattern for older ones.'),
      absence,
      scans.some(({ mayHaveBackups }) => mayHaveBackups) &&
        'Rotated files, if there are any, are out of reach through the API.',
    ];
    const isEmpty = data.scanned_logs === 0 && 'Nothing was searched.';
    return withWarnings(
      message.filter(Boolean).join(' '),
      [...warnings, ...shortfalls(scans), ...(isEmpty ? [isEmpty] : [])],
      data,
    );
  },
});

/** Each way in which a match may have been missed or misplaced, with its remedy. */
function shortfalls(scans: LogScan[]): string[] {
  const largest = Math.max(
    0,
    ...scans.map(({ ending, totalBytes }) => (ending === 'bytes' ? totalBytes : 0)),
  );
  return notesOnLogs(scans, ({ ending, earlier, found, skippedBytes, hasLongLine, doubts }) =>
    [
      ending === 'bytes' &&
        `older lines were not scanned; raise scan_mb (${Math.ceil(largest / MB)} covers all).`,
      ending === 'time' && 'time ran out; name fewer processes.',
      ending === 'unreadable' &&
        (earlier
          ? `they begin at the last apply, as this user may not read the earlier files in ${path.dirname(earlier.path)}.`
          : 'unreadable, or rotated during the search; try again, or call get_logs.'),
      skippedBytes > 0 && 'parts that are not UTF-8 were left unread.',
      hasLongLine &&
        `a line longer than ${MAX_LINE_BYTES / MB} MB was searched in parts, so a match in it may be missed or repeated.`,
      found.length > 0 &&
        earlier?.isCertain === false &&
        'it cannot be told whether an earlier file is of this process, or of a namesake in another group or daemon.',
      ...doubts,
    ].filter((note) => typeof note === 'string'),
  );
}

function sizeOf(bytes: number): string {
  return bytes < MB ? countOf(bytes, 'byte') : `${(bytes / MB).toFixed(1)} MB`;
}
