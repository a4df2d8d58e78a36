// A sandboxed agent can put links wherever it may write, and the runner must not follow them out.
import fs from 'node:fs';
import path from 'node:path';
import { AppError } from '@quarterdeck/base';

/** By name alone. A folder contains itself. */
export const contains = (folder: string, other: string): boolean =>
  other === folder || other.startsWith(folder.endsWith('/') ? folder : `${folder}/`);

/** Undefined if there is no such file, or the runner may not see it. */
export function realPathOf(file: string): string | undefined {
  try {
    return fs.realpathSync.native(file);
  } catch {
    return undefined;
  }
}

/** Each path on the way from a folder down to a file in it, the file included. */
export function stepsDown(top: string, file: string): string[] {
  const names = path.relative(top, file).split(path.sep).filter(Boolean);
  return names.map((_, at) => path.join(top, ...names.slice(0, at + 1)));
}

export function isLink(file: string): boolean {
  try {
    return fs.lstatSync(file).isSymbolicLink();
  } catch {
    return false;
  }
}

const linkRefusal = (file: string): AppError =>
  new AppError('forbidden', `${file} is reached by a link, which is not followed for a sandboxed session.`, {
    hint: 'Replace the link with a folder, then try again.',
  });

export function makeFolderInside(top: string, folder: string): void {
  const link = stepsDown(top, folder).find(isLink);
  if (link) throw linkRefusal(link);
  fs.mkdirSync(folder, { recursive: true });
}

/**
 * Reads a file or folder through its descriptor, which no agent can swap for a link meanwhile. It rejects if a
 * link is on the way.
 */
export async function readUnlinked<T>(file: string, read: (opened: string) => Promise<T>): Promise<T> {
  const { O_RDONLY, O_NONBLOCK, O_NOFOLLOW } = fs.constants;
  const handle = await fs.promises.open(file, O_RDONLY | O_NONBLOCK | O_NOFOLLOW);
  try {
    const opened = `/proc/self/fd/${handle.fd}`;
    if (fs.readlinkSync(opened) !== path.resolve(file)) throw linkRefusal(file);
    return await read(opened);
  } finally {
    await handle.close();
  }
}
