import os from 'node:os';
import path from 'node:path';
import { AppError, systemCode, toAppError } from '../errors.js';
import { makeFolder } from '../files.js';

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
