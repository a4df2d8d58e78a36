// The program files that we write into the daemon's include folder.
import fs from 'node:fs';
import path from 'node:path';
import {
  AppError,
  decodeText,
  isAppError,
  systemCode,
  toAppError,
  writeFileAtomically,
} from '@quarterdeck/base';

export interface Program {
  name: string;
  command: string;
  directory?: string;
  autostart: boolean;
  autorestart: string;
  numprocs: number;
}

/** The API does not reveal the include pattern. These are Debian's and Red Hat's. */
export const EXTENSIONS = ['conf', 'ini'];
const MARK = '; Written by supervisord-mcp. remove_process deletes this file.';
/** Expands to nothing. It separates characters that the daemon's parser would act on together. */
const NOTHING = '%(here).0s';
/**
 * Log files are named after the program too, and a file name holds 255 bytes.
 * @limit The name of an added program. A longer one is refused.
 */
const MAX_NAME_BYTES = 150;

function isValidName(name: string): boolean {
  return !/[\s:/\p{Cc}\p{Cs}]/u.test(name) && Buffer.byteLength(name) <= MAX_NAME_BYTES;
}

/** Writes a value so that the daemon reads it unchanged: no expansion, no comment, no trimming. */
function literal(field: string, value: string): string {
  if (/(?!\t)[\p{Cc}\p{Cs}]/u.test(value)) {
    throw new AppError('invalid_input', `The ${field} holds a line break or a control character.`, {
      hint: 'Give it on one line, or put it into a script and run that.',
    });
  }
  return value
    .replaceAll('%', '%%')
    .replace(/(?<=%)(?=\(here\)s)|(?<=^|\s)(?=[;#])|^(?=\s)|(?<=\s)$/g, NOTHING);
}

export function formatProgram({
  name,
  command,
  directory,
  autostart,
  autorestart,
  numprocs,
}: Program): string {
  if (!isValidName(name)) {
    throw new AppError('invalid_input', 'supervisord cannot take this name.', {
      hint: `Use at most ${MAX_NAME_BYTES} bytes, without spaces, colons, slashes or control characters.`,
    });
  }
  return [
    MARK,
    `[program:${name}]`,
    `command=${literal('command', command)}`,
    ...(directory ? [`directory=${literal('directory', directory)}`] : []),
    `autostart=${autostart}`,
    `autorestart=${autorestart}`,
    ...(numprocs > 1 ? [`numprocs=${numprocs}`, 'process_name=%(program_name)s_%(process_num)02d'] : []),
    // Otherwise the children of a shell would outlive a stop.
    'stopasgroup=true',
    '',
  ].join('\n');
}

export function programPath(folder: string, name: string, extension: string): string {
  return path.join(folder, `quarterdeck-${name}.${extension}`);
}

/** Our file for this program. One that is a link, lacks our mark or has gained sections is not ours. */
export function findOwnFile(folder: string, name: string): string | undefined {
  if (!isValidName(name)) return undefined;
  for (const file of EXTENSIONS.map((extension) => programPath(folder, name, extension))) {
    if (!inFolder(() => fs.lstatSync(file, { throwIfNoEntry: false }))?.isFile()) continue;
    const content = inFolder(() => fs.readFileSync(file));
    const lines = decodeText(content, file)
      .split('\n')
      .map((line) => line.trim());
    const sections = lines.filter((line) => line.startsWith('['));
    if (lines[0] === MARK && sections.join() === `[program:${name}]`) return file;
  }
  return undefined;
}

export function createFile(file: string, content: string): void {
  if (inFolder(() => fs.lstatSync(file, { throwIfNoEntry: false }))) {
    throw new AppError('conflict', `${path.basename(file)} already exists, and is left as it is.`, {
      hint: 'Choose another name, or move that file out of SUPERVISORD_PROGRAMS_DIR.',
    });
  }
  inFolder(() => writeFileAtomically(file, content));
}

export function deleteFile(file: string): void {
  inFolder(() => fs.rmSync(file, { force: true }));
}

/** Hides a file from the daemon's include. Unlike writing it anew, putting it back needs no room on the disk. */
export function setAside(file: string): { putBack: () => void; discard: () => void } {
  const hidden = path.join(path.dirname(file), `.${path.basename(file)}.removed`);
  inFolder(() => fs.renameSync(file, hidden));
  return { putBack: () => inFolder(() => fs.renameSync(hidden, file)), discard: () => deleteFile(hidden) };
}

const FOLDER_HINT =
  "Set it to an existing folder that this user may write to and that the daemon's [include] covers.";
/** The usual repairs for these faults speak of the home folder. */
const DISK_HINTS: Record<string, string> = {
  EROFS: `Mount it writable, or set SUPERVISORD_PROGRAMS_DIR to another folder in the daemon's [include].`,
  EACCES: FOLDER_HINT,
  EPERM: FOLDER_HINT,
};

function inFolder<T>(work: () => T): T {
  try {
    return work();
  } catch (error) {
    const cause = isAppError(error) ? error.cause : error;
    const reason = systemCode(cause) ?? 'unknown cause';
    const fault = toAppError(cause, 'SUPERVISORD_PROGRAMS_DIR');
    throw new AppError(
      'not_configured',
      fault?.message ?? `SUPERVISORD_PROGRAMS_DIR cannot be used (${reason}).`,
      {
        hint: DISK_HINTS[reason] ?? fault?.hint ?? FOLDER_HINT,
        reason,
        cause,
      },
    );
  }
}
