import { countThatFits } from '@quarterdeck/mcp-core';
import {
  Fault,
  FAULTS,
  type Log,
  openLocalLog,
  type ProcessInfo,
  type Stream,
} from '@quarterdeck/supervisord-client';
import pLimit from 'p-limit';
import type { Daemon } from '../hosts/daemon.js';
import { clockOf } from '../time/clock.js';
import { type Found, unsharedContext } from './context.js';
import { type EarlierLog, earlierLogs } from './earlier-logs.js';
import { mergeNewestFirst } from './merge.js';
import { type Scan, scanLog, type Search, unscanned } from './scan.js';
import { DAEMON_LOG, LOGS_AT_ONCE, openLog, whyNoLog, withKnownSharing } from './source.js';

interface Label {
  host?: string;
  name: string;
  stream: Stream | 'daemon';
}

export interface LogScan extends Label, Scan {
  earlier?: EarlierLog;
}

interface Match extends Label, Pick<Found, 'line' | 'before' | 'after'> {
  earlier_file?: string;
}

type Hit = Found & { scan: LogScan };

/** Scans every log of these processes, earlier files included; `undefined` among them stands for the daemon. */
export async function scanLogs(
  daemon: Daemon,
  { processes, all }: { processes: (ProcessInfo | undefined)[]; all: ProcessInfo[] },
  search: Search,
  signal: AbortSignal,
): Promise<{ scans: LogScan[]; warnings: string[] }> {
  const access = withKnownSharing(daemon, signal);
  const clock = await clockOf(access, all, signal);
  const chosen = processes.filter((process) => process !== undefined);
  const { logs, warnings } = await earlierLogs(daemon, { chosen, all, clock, since: search.since }, signal);
  const scan = async (open: () => Promise<Log | undefined>): Promise<Scan> => {
    if (search.deadline.hasPassed) return unscanned('time');
    let log: Log | undefined;
    try {
      log = await open();
      if (!log) return unscanned('unreadable');
      return await scanLog(log, search, { redactor: daemon.redactor, clock }, signal);
    } catch (error) {
      if (!(error instanceof Fault) || error.faultCode === FAULTS.SHUTDOWN_STATE) throw error;
      return unscanned(error.faultCode === FAULTS.NO_FILE ? 'absent' : 'unreadable');
    } finally {
      await log?.close();
    }
  };
  const { host } = daemon;
  const limit = pLimit(LOGS_AT_ONCE);
  const present = processes.flatMap((process) => {
    const kept = (['stderr', 'stdout'] as const).filter((stream) => process && !whyNoLog(process, stream));
    return (kept.length > 0 ? kept : (['stdout'] as const)).map(async (stream): Promise<LogScan> => {
      const label = { host, ...(process ? { name: process.name, stream } : DAEMON_LOG) };
      if (process && whyNoLog(process, stream)) return { ...label, ...unscanned('absent') };
      return { ...label, ...(await limit(scan, () => openLog(access, process, stream, signal))) };
    });
  });
  const past = logs.map(async (earlier): Promise<LogScan> => {
    const { name, stream, path } = earlier;
    return { host, name, stream, earlier, ...(await limit(scan, () => openLocalLog(path))) };
  });
  return { scans: await Promise.all([...present, ...past]), warnings };
}

/** A process's earlier files continue its present one. */
export function newestFirst(scans: LogScan[]): Hit[] {
  const logs = new Map<string, Hit[]>();
  for (const scan of scans) {
    const key = [scan.host, scan.name, scan.stream].join(' ');
    logs.set(key, [...(logs.get(key) ?? []), ...scan.found.map((found) => ({ ...found, scan }))]);
  }
  return mergeNewestFirst([...logs.values()]).items;
}

/** As many of these as fit into one reply, in which no line comes twice. */
export function matchesThatFit(hits: Hit[]): Match[] {
  const matches = hits.map((hit, index): Match => {
    const { host, name, stream, earlier } = hit.scan;
    const isNeighbour = ({ scan }: Hit): boolean => scan === hit.scan;
    const [newer, older] = [
      hits.slice(0, index).findLast(isNeighbour),
      hits.slice(index + 1).find(isNeighbour),
    ];
    return {
      host,
      name,
      stream,
      line: hit.line,
      ...unsharedContext(hit, newer, older),
      ...(earlier && { earlier_file: earlier.path }),
    };
  });
  const count = countThatFits(matches);
  // A match gets back the lines that it had left to one which does not fit.
  return count === hits.length ? matches : matchesThatFit(hits.slice(0, count));
}
