// The daemon logs the time on its wall clock, and the API does not name the zone.
import { isAppError } from '@quarterdeck/base';
import { type DaemonEvent, lastExcerpt, type ProcessInfo, wallTimeOf } from '@quarterdeck/supervisord-client';
import { recentEvents } from '../logs/daemon-events.js';
import { type LogAccess, openLog } from '../logs/source.js';

export interface Clock {
  /** Epoch seconds of a time on the daemon's wall clock, given as if that were UTC. */
  toEpoch: (wallSeconds: number) => number;
  /** False where nothing tells the daemon's zone, so that the server's own is assumed. */
  isKnown: boolean;
}

/** Every zone is a whole number of quarter hours from UTC, and at most 14 hours. */
const ZONE_STEP_SECONDS = 900;
const MAX_OFFSET_SECONDS = 14 * 3600;
/** The API rounds times down, and a line is written just after its event. */
export const SLACK_SECONDS = 2;

/** The zone's offset, if a logged time and an epoch time can be the same moment. */
export function offsetBetween(wallSeconds: number, epochSeconds: number): number | undefined {
  const offset = Math.floor((wallSeconds - epochSeconds) / ZONE_STEP_SECONDS) * ZONE_STEP_SECONDS;
  const isSame =
    wallSeconds - epochSeconds - offset < SLACK_SECONDS && Math.abs(offset) <= MAX_OFFSET_SECONDS;
  return isSame ? offset : undefined;
}

/** `processes` is every process of the daemon. */
export async function clockOf(
  daemon: LogAccess,
  processes: ProcessInfo[],
  signal: AbortSignal,
): Promise<Clock> {
  const anchor =
    anchorInEvents(await recentEvents(daemon, signal), processes) ?? (await anchorInFile(daemon, signal));
  if (!anchor) return { toEpoch: inOwnZone, isKnown: false };
  const { wall, offset } = anchor;
  // One offset says nothing of summer time. A daemon here that agrees with our zone follows its rules.
  const isOwnZone = Math.abs(inOwnZone(wall) - (wall - offset)) < 1 && (await daemon.sharesFiles(signal));
  return { toEpoch: isOwnZone ? inOwnZone : (time) => time - offset, isKnown: true };
}

interface Anchor {
  wall: number;
  offset: number;
}

function inOwnZone(wallSeconds: number): number {
  const offsetAt = (epochSeconds: number): number => -60 * new Date(epochSeconds * 1000).getTimezoneOffset();
  return wallSeconds - offsetAt(wallSeconds - offsetAt(wallSeconds));
}

/** The newest line of a process is its last start or end, whose epoch time the API gives. */
function anchorInEvents(events: DaemonEvent[], processes: ProcessInfo[]): Anchor | undefined {
  const seen = new Set<string>();
  for (const { kind, shortName, time } of events.toReversed()) {
    if (!['spawned', 'exited', 'stopped'].includes(kind) || seen.has(shortName)) continue;
    seen.add(shortName);
    for (const { times } of processes.filter((process) => process.shortName === shortName)) {
      const offset = offsetBetween(time, kind === 'spawned' ? times.start : times.stop);
      if (offset !== undefined) return { wall: time, offset };
    }
  }
  return undefined;
}

/** A file was last changed when its last line was written. */
async function anchorInFile(daemon: LogAccess, signal: AbortSignal): Promise<Anchor | undefined> {
  if (!(await daemon.ownLogFile(signal))) return undefined;
  const log = await openLog(daemon, undefined, 'stdout', signal);
  try {
    const wall = (await lastExcerpt(log, 50)).lines.map(wallTimeOf).findLast((time) => time !== undefined);
    const changedAt = Math.floor((log.current.identity?.modifiedAt ?? 0) / 1000) - 1;
    const offset = wall && offsetBetween(Math.floor(wall), changedAt);
    return wall && offset !== undefined ? { wall, offset } : undefined;
  } catch (error) {
    if (!isAppError(error)) throw error;
    return undefined;
  } finally {
    await log.close();
  }
}
