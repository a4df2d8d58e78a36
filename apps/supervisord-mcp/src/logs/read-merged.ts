import { countThatFits } from '@quarterdeck/mcp-core';
import type { ProcessInfo } from '@quarterdeck/supervisord-client';
import pLimit from 'p-limit';
import { mergeNewestFirst } from './merge.js';
import { notesOnLogs } from './notes.js';
import { type LogPage, type LogQuery, readLog } from './read.js';
import { type LogAccess, LOGS_AT_ONCE } from './source.js';

/** @limit Processes whose logs `get_logs` merges. */
const MAX_MEMBERS = 50;

/** A page of several processes' logs as one, with each line behind the name of its process. */
export async function readMerged(
  daemon: LogAccess,
  processes: ProcessInfo[],
  query: LogQuery,
  signal: AbortSignal,
): Promise<LogPage & { isByTime: boolean }> {
  const { stream, lines: count, offset } = query;
  const members = processes.slice(0, MAX_MEMBERS);
  // Any one member may have written all the lines up to the end of the page.
  const whole = { ...query, lines: offset + count, offset: 0, isUnbounded: true };
  const pages = await pLimit(LOGS_AT_ONCE).map(members, (process) => readLog(daemon, process, whole, signal));
  const { items, isByTime } = mergeNewestFirst(
    pages.map(({ lines, times }, member) =>
      lines
        .map((line, index) => ({ text: `${members[member]!.name} | ${line}`, time: times?.[index], member }))
        .reverse(),
    ),
  );
  const wanted = items.slice(offset, offset + count);
  const shown = wanted.slice(0, countThatFits(wanted.map(({ text }) => text))).reverse();
  if (!isByTime) shown.sort((a, b) => a.member - b.member);
  const end = offset + shown.length;
  const warnings = [
    ...notesOnLogs(members, (member) => pages[members.indexOf(member)]!.warnings),
    shown.length < wanted.length && `Only ${shown.length} lines fit into one reply.`,
    members.length < processes.length &&
      `Only the first ${MAX_MEMBERS} of ${processes.length} processes were read; name fewer.`,
  ].filter((note) => typeof note === 'string');
  const hasMore = end < items.length || pages.some(({ nextOffset }) => nextOffset);
  return {
    stream,
    lines: shown.map(({ text }) => text),
    warnings,
    isByTime,
    ...(hasMore && { nextOffset: end }),
  };
}
