// The reply of get_logs: one page of a log, or of several merged, and where else to look.
import { AppError, listSome } from '@quarterdeck/base';
import type { Outcome, ToolContext } from '@quarterdeck/mcp-core';
import type { ProcessInfo } from '@quarterdeck/supervisord-client';
import { listNames } from '../hosts/names.js';
import { withWarnings } from '../schemas.js';
import type { Services } from '../services.js';
import { type Clock, clockOf } from '../time/clock.js';
import { isoTime, parseMoment } from '../time/moment.js';
import type { LogsReply, LogsRequest } from '../tools/get-logs.js';
import { autoFilesOf } from './auto-files.js';
import { type EarlierLog, earlierLogs } from './earlier-logs.js';
import { type LogPage, type LogQuery, readLog } from './read.js';
import { readMerged } from './read-merged.js';
import { DAEMON_LOG, withKnownSharing } from './source.js';

const MERGED = {
  byTime: 'They are merged by time.',
  byProcess: 'Not every log has times, so each gives its newest lines, one process after another.',
};

export async function readReply(
  input: LogsRequest,
  { services: { hosts }, signal }: ToolContext<Services>,
): Promise<Outcome<LogsReply>> {
  const { name, host, lines: count, offset, before } = input;
  checkCombination(input);
  const moment = input.since === undefined ? undefined : parseMoment(input.since, 'since');
  // Following repeats every argument: since picks the first page, and the cursor all later ones.
  const since = input.cursor ? undefined : moment;
  const { daemon, processes, warnings } = name
    ? await hosts.findProcesses(name, host, signal)
    : { daemon: hosts.one(host), processes: [], warnings: [] };
  const [process] = processes;
  const isMerged = processes.length > 1;
  if (isMerged && (input.cursor || before)) {
    throw new AppError('invalid_input', `A cursor follows one process, and "${name}" means several.`, {
      hint: `Pass since for their newer lines, or name one of: ${listNames(processes.map((each) => each.name))}.`,
    });
  }

  const access = withKnownSharing(daemon, signal);
  const survey = async (): Promise<{ all: ProcessInfo[]; clock: Clock; since?: number }> => {
    const all = await daemon.supervisor.listProcesses(signal);
    return { all, clock: await clockOf(access, all, signal), since };
  };
  const dating = isMerged || since !== undefined ? await survey() : undefined;
  const read = (query: LogQuery): Promise<LogPage & { isByTime?: boolean }> =>
    isMerged ? readMerged(access, processes, query, signal) : readLog(access, process, query, signal);
  const asked = input.stderr ? 'stderr' : 'stdout';
  const page = await read({ stream: asked, lines: count, offset, cursor: input.cursor, before, dating });
  const { stream, lines, cursor, gap, nextOffset } = page;

  const isAtTop = process && !input.cursor && !nextOffset;
  if (isAtTop && lines.length === 0 && offset === 0 && !before && asked === 'stdout') {
    const errors = await read({ stream: 'stderr', lines: 1, offset, dating });
    if (errors.lines.length > 0) warnings.push('Only stderr has lines: pass stderr: true.');
  }
  if (isAtTop && processes.some((each) => autoFilesOf(each).length > 0)) {
    const earlier = await earlierLogs(daemon, { chosen: processes, ...(dating ?? (await survey())) }, signal);
    warnings.push(...pointerTo(earlier.logs), ...earlier.warnings);
  }
  const owner = isMerged ? `${processes.length} processes` : `'${process?.name}'`;
  const message = [
    `${input.cursor ? 'Next' : 'Last'} ${lines.length} log lines${before ? ' before that cursor' : ''}${since === undefined ? '' : ` since ${isoTime(since)}`}:`,
    process ? `${stream} of ${owner}.` : "supervisord's own log.",
    isMerged && lines.length > 0 && (page.isByTime ? MERGED.byTime : MERGED.byProcess),
    isMerged && 'To follow, name one process.',
    moment !== since && 'After a cursor, since does not apply.',
    nextOffset && `Pass offset ${nextOffset} for older ones.`,
    page.hasNewer && 'More follow: pass the new cursor.',
  ];
  return withWarnings(message.filter(Boolean).join(' '), [...page.warnings, ...warnings], {
    host: daemon.host,
    ...(process ? { name: isMerged ? name! : process.name, stream } : DAEMON_LOG),
    lines,
    cursor,
    gap,
    next_offset: nextOffset,
    has_newer: page.hasNewer === true || undefined,
  });
}

function checkCombination({ name, daemon = false, cursor, offset, before, since }: LogsRequest): void {
  if (daemon === (name !== undefined)) {
    throw new AppError('invalid_input', 'Exactly one of name and daemon is needed.', {
      hint: "Pass name for a process's log, or daemon: true for supervisord's own.",
    });
  }
  if (cursor && offset > 0) {
    throw new AppError('invalid_input', 'cursor reads forwards and offset backwards.', {
      hint: 'Pass only one of them.',
    });
  }
  if (before && (cursor || since !== undefined)) {
    throw new AppError('invalid_input', 'before does not go with cursor or since.', {
      hint: 'Pass before with lines and offset only.',
    });
  }
}

function pointerTo(logs: EarlierLog[]): string[] {
  if (logs.length === 0) return [];
  const files = listSome(
    logs.map(({ path }) => path),
    3,
  );
  const doubt = logs.every(({ isCertain }) => isCertain)
    ? ''
    : " Some may be a namesake's, which cannot be told.";
  return [
    `The log begins at the last apply. search_logs also reads the earlier files (pattern ^ gives every line): ${files}.${doubt}`,
  ];
}
