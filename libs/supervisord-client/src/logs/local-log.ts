import { constants } from 'node:fs';
import fs, { type FileHandle } from 'node:fs/promises';
import type { Log, LogPart } from './log.js';

/** @limit Rotated files of a log that are read. */
const MAX_BACKUPS = 100;

/** A log on this machine, backups included; undefined unless it is a regular file that we may read. */
export async function openLocalLog(file: string): Promise<Log | undefined> {
  const handles: FileHandle[] = [];
  const close = async (): Promise<void> => void (await Promise.all(handles.map((handle) => handle.close())));
  const open = async (name: string): Promise<LogPart | undefined> => {
    // Opening a named pipe would otherwise wait for a writer, and a link to /dev/stdout would lead to our own.
    const flags = constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW;
    const handle = await fs.open(name, flags).catch(() => undefined);
    if (!handle) return undefined;
    handles.push(handle);
    return partOf(handle);
  };
  const current = await open(file);
  if (!current) return void (await close());
  const openBackups = async (): Promise<LogPart[]> => {
    const parts = new Map<string | undefined, LogPart>();
    // A rotation under way leaves one number unused for a moment.
    for (let number = 1, missing = 0; number <= MAX_BACKUPS && missing < 2; number++) {
      const part = await open(`${file}.${number}`);
      missing = part ? 0 : missing + 1;
      // Our current file has itself been rotated by now, so the files before it are newer.
      if (part?.identity?.id === current.identity?.id) parts.clear();
      else if (part) parts.set(part.identity?.id, part);
    }
    return [...parts.values()];
  };
  let backups: Promise<LogPart[]> | undefined;
  return { current, close, backups: () => (backups ??= openBackups()) };
}

async function partOf(handle: FileHandle): Promise<LogPart | undefined> {
  const stats = await handle.stat({ bigint: true });
  if (!stats.isFile()) return undefined;
  return {
    // A deleted backup's inode is soon given to a new file.
    identity: { id: (stats.ino + stats.birthtimeNs).toString(36), modifiedAt: Number(stats.mtimeMs) },
    size: () => Promise.resolve(Number(stats.size)),
    async read(start, end) {
      // As from the API, a byte that cannot be had is 0xFF.
      const bytes = Buffer.alloc(Math.max(0, end - start), 0xff);
      await handle.read(bytes, 0, bytes.length, start);
      return bytes;
    },
  };
}
