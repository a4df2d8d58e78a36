// The API does not say where the daemon's own log is, but the daemon holds that file open.
import fs from 'node:fs/promises';
import { openFilesOf } from '@quarterdeck/base';
import { openLocalLog, type ProcessInfo, type SupervisordClient } from '@quarterdeck/supervisord-client';

/** A line or two, with their times in milliseconds. */
const HEAD_BYTES = 120;

/** The open file of the local process `pid` that begins as the daemon's log does. An empty one proves nothing. */
export async function findOwnLog(
  supervisor: SupervisordClient,
  pid: number,
  processes: ProcessInfo[],
  signal: AbortSignal,
): Promise<{ file: string; isEmpty: boolean } | undefined> {
  const [head] = await supervisor.batch([['readLog', 0, HEAD_BYTES]], signal);
  if (typeof head !== 'string') return undefined;
  const named = processes.flatMap(({ logFiles }) => Object.values(logFiles));
  const ofPrograms = new Set(await Promise.all(named.map((file) => fs.realpath(file).catch(() => file))));
  for (const file of openFilesOf(pid).filter((open) => !ofPrograms.has(open))) {
    if ((await headOf(file)) === head) return { file, isEmpty: head === '' };
  }
  return undefined;
}

async function headOf(file: string): Promise<string | undefined> {
  const log = await openLocalLog(file);
  try {
    return (await log?.current.read(0, Math.min(HEAD_BYTES, await log.current.size())))?.toString();
  } finally {
    await log?.close();
  }
}
