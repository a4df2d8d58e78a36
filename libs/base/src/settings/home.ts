import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { AppError, attempt, systemCode, toAppError } from '../errors.js';
import { makeFolder, readTextIfExists } from '../files.js';

export type Environment = Readonly<Record<string, string | undefined>>;

/** An absolute path. MCP clients start servers without a shell, so `~` arrives unexpanded. */
export function expandPath(file: string, env: Environment, base = '.'): string {
  return path.resolve(
    base,
    file.replace(/^~(?=$|[/\\])/, () => env.HOME || os.homedir()),
  );
}

export function defaultHome(env: Environment): string {
  return path.join(expandPath(env.XDG_DATA_HOME || '~/.local/share', env), 'quarterdeck');
}

/** Holds the bearer token that the servers generate and share. */
export const tokenFileIn = (home: string): string => path.join(home, 'token');

/** Raise it, and write it to `format-version`, when older programs would misread a file in the home folder. */
const HOME_FORMAT = 1;

/** Why a home folder must be left alone: a newer Quarterdeck has converted it. One without the file has format 1. */
export function homeFormatProblem(home: string): AppError | undefined {
  const file = path.join(home, 'format-version');
  // Whatever is wrong with a folder that cannot be read is explained where it is used.
  const format = fs.existsSync(file) ? attempt(() => readTextIfExists(file)?.trim()) : undefined;
  if (format === undefined || Number(format) <= HOME_FORMAT) return undefined;
  return new AppError(
    'conflict',
    `The home folder ${home} was set up by a newer Quarterdeck: ${file} says "${format.slice(0, 20)}", and this one knows format ${HOME_FORMAT}. Nothing was changed.`,
    { hint: 'Upgrade Quarterdeck here, or give it another QUARTERDECK_HOME.', reason: 'newer_home' },
  );
}

/** Creates the home folder, readable by its owner alone. */
export function ensureHome(home: string): string {
  try {
    makeFolder(home, 0o700);
    return home;
  } catch (error) {
    throw (
      toAppError(error, `The home folder ${home}`) ??
      new AppError('not_configured', `The home folder ${home} cannot be created (${systemCode(error)}).`, {
        hint: 'Set QUARTERDECK_HOME to a folder that you may write.',
        cause: error,
      })
    );
  }
}
