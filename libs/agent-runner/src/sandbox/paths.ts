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

export function makeFolderInside(top: string, folder: string): void {
  const link = stepsDown(top, folder).find(isLink);
  if (link)
    throw new AppError('forbidden', `${link} is a link, which is not followed for a sandboxed session.`, {
      hint: 'Replace it with a folder, then try again.',
    });
  fs.mkdirSync(folder, { recursive: true });
}
