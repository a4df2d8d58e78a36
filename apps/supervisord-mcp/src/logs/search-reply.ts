// The reply of search_logs: the scans of all hosts as one page, and what they may have missed.
import path from 'node:path';
import { countOf } from '@quarterdeck/base';
import type { Outcome, ToolContext } from '@quarterdeck/mcp-core';
import { MAX_LINE_BYTES } from '@quarterdeck/supervisord-client';
import { selectByName } from '../hosts/names.js';
import { MAX_SEARCH_OFFSET, withWarnings } from '../schemas.js';
import type { Services } from '../services.js';
import { isoTime, parseMoment } from '../time/moment.js';
import type { SearchReply, SearchRequest } from '../tools/search-logs.js';
import { Matcher } from './matcher.js';
import { namesOf, notesOnLogs } from './notes.js';
import { type LogScan, matchesThatFit, newestFirst, scanLogs } from './search.js';

const MB = 1024 * 1024;

export async function searchReply(
  input: SearchRequest,
  { services: { hosts }, signal, deadline }: ToolContext<Services>,
): Promise<Outcome<SearchReply>> {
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
  const data = {
    matches,
    scanned_logs: scans.filter(
      ({ ending, scannedBytes }) => ['top', 'since'].includes(ending) || scannedBytes > 0,
    ).length,
    scanned_bytes: scans.reduce((sum, scan) => sum + scan.scannedBytes, 0),
    total_bytes: scans.reduce((sum, scan) => sum + scan.totalBytes, 0),
    next_offset: hasMore && end <= MAX_SEARCH_OFFSET ? end : undefined,
  };
  const isEmpty = data.scanned_logs === 0 && 'Nothing was searched.';
  return withWarnings(
    describe(data, scans, { since, hasMore }),
    [...warnings, ...shortfalls(scans), ...(isEmpty ? [isEmpty] : [])],
    data,
  );
}

function describe(
  data: SearchReply,
  scans: LogScan[],
  { since, hasMore }: { since?: number; hasMore: boolean },
): string {
  const { matches } = data;
  const absent = scans.filter(({ ending }) => ending === 'absent');
  const absence = absent.length > 0 && `There is no log file for ${namesOf(absent)}; get_logs says why.`;
  const earlier = matches.filter((match) => match.earlier_file).length;
  const message = [
    `${countOf(matches.length, 'match', 'matches')}${since === undefined ? '' : ` since ${isoTime(since)}`}, newest first.`,
    earlier > 0 && `${earlier} from before an apply, marked with earlier_file.`,
    `Scanned ${sizeOf(data.scanned_bytes)} of ${sizeOf(data.total_bytes)} in ${countOf(data.scanned_logs, 'log')}.`,
    hasMore &&
      (data.next_offset
        ? `Pass offset ${data.next_offset} for older ones.`
        : 'Narrow the pattern for older ones.'),
    absence,
    scans.some(({ mayHaveBackups }) => mayHaveBackups) &&
      'Rotated files, if there are any, are out of reach through the API.',
  ];
  return message.filter(Boolean).join(' ');
}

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
