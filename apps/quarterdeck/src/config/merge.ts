import fs from 'node:fs';
import path from 'node:path';
import {
  AppError,
  decodeText,
  isRecord,
  makeFolder,
  messageOf,
  systemCode,
  toAppError,
  writeFileAtomically,
  writeTargetOf,
} from '@quarterdeck/base';
import { type Client, type Entry, TRANSPORT_KEYS } from './clients.js';
import { cannotEdit } from './format.js';
import { json } from './json.js';
import { checkReplacement } from './replacement.js';
import { toml } from './toml.js';

export const FORMATS = { json, toml };

/** A text that is the same for equal values, whatever the order of their keys. */
const canonical = (value: unknown): string | undefined =>
  JSON.stringify(value, (_, item: unknown) =>
    isRecord(item)
      ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => a.localeCompare(b)))
      : typeof item === 'bigint'
        ? String(item)
        : item,
  );

function recordAt(value: unknown, place: string): Record<string, unknown> {
  if (isRecord(value)) return value;
  throw cannotEdit(`${place} is no object`);
}

/** The text with the entries in it. It is read back, and must hold what it held before and nothing else new. */
export function mergeText(
  text: string,
  client: Pick<Client, 'format' | 'section'>,
  entries: Record<string, Entry>,
): string {
  const { section } = client;
  const format = FORMATS[client.format];
  const before = recordAt(format.parse(text), 'its content');
  const servers = { ...recordAt(section in before ? before[section] : {}, section) };
  let merged = text;
  for (const [name, entry] of Object.entries(entries)) {
    const old = recordAt(servers[name] ?? {}, `${section}.${name}`);
    const changed = TRANSPORT_KEYS.filter((key) => canonical(old[key]) !== canonical(entry[key]));
    const changes = Object.fromEntries(changed.map((key) => [key, entry[key]]));
    servers[name] = { ...old, ...changes };
    if (changed.length > 0) merged = format.edit(merged, section, name, changes);
  }
  try {
    if (canonical(format.parse(merged)) === canonical({ ...before, [section]: servers })) return merged;
  } catch {
    // A result that does not parse has the same cause as one that reads wrongly.
  }
  throw cannotEdit(`${section} is written in a form that cannot be edited safely, such as inline or twice`);
}

function checkReplacements(text: string, client: Client, entries: Record<string, Entry>): string[] {
  const servers = recordAt(FORMATS[client.format].parse(text), 'its content')[client.section];
  return Object.entries(entries).flatMap(([name, entry]) => {
    const old = isRecord(servers) ? servers[name] : undefined;
    return isRecord(old) ? checkReplacement(name, old, entry, client) : [];
  });
}

/** The text with the byte order mark and the line ends that the file had. */
function inStyleOf(bytes: Buffer, text: string): string {
  const mark = bytes.toString('utf8', 0, 3) === '\uFEFF' ? '\uFEFF' : '';
  return mark + (bytes.includes('\r\n') ? text.replaceAll('\n', '\r\n') : text);
}

/** A new file gets the umask and its writer as owner, which after `sudo` would lock the client out. */
function restoreRights(file: string, { mode, uid, gid }: fs.Stats): void {
  try {
    fs.chmodSync(file, mode & 0o777);
    fs.chownSync(file, uid, gid);
  } catch {
    // Only root may give a file away, and the content is in place.
  }
}

/** Replaces the file and gives its backup's path. After a failure the file is whole, and no backup is left. */
function replaceFile(file: string, before: { stat: fs.Stats; bytes: Buffer }, text: string): string {
  const { stat, bytes } = before;
  // A rename would replace a read-only file all the same.
  if ((stat.mode & 0o222) === 0) throw cannotEdit('it is read-only');
  fs.accessSync(file, fs.constants.W_OK);
  const backup = `${file}.${new Date().toISOString().replace(/\D/g, '')}.bak`;
  // The backup is private, since other servers' entries may hold secrets.
  writeFileAtomically(backup, bytes, 0o600);
  try {
    writeFileAtomically(file, inStyleOf(bytes, text), stat.mode & 0o777);
  } catch (error) {
    fs.rmSync(backup, { force: true });
    throw error;
  }
  restoreRights(file, stat);
  return backup;
}

function createFile(file: string, text: string): undefined {
  makeFolder(path.dirname(writeTargetOf(file)));
  writeFileAtomically(file, text, 0o600);
}

function explainFailure(file: string, error: unknown): AppError {
  const known = toAppError(error, file) ?? cannotEdit(systemCode(error) ?? messageOf(error));
  const message =
    known.reason === 'cannot_edit'
      ? `${file} was left as it is: ${known.message}.`
      : `${known.message} The client's file was left as it is.`;
  return new AppError(known.code, message, {
    hint: `${known.hint} Or leave out --write and paste the entry yourself.`,
    cause: error,
  });
}

/** Merges into the file, keeping a copy of what it held. */
export function writeEntries(
  file: string,
  client: Client,
  entries: Record<string, Entry>,
): { changed: boolean; backup?: string; losses: string[] } {
  try {
    const stat = fs.statSync(file, { throwIfNoEntry: false });
    if (stat && !stat.isFile()) throw cannotEdit('it is no regular file');
    const bytes = stat ? fs.readFileSync(file) : Buffer.alloc(0);
    const text = decodeText(bytes, file);
    const merged = mergeText(text, client, entries);
    if (merged === text) return { changed: false, losses: [] };
    const losses = checkReplacements(text, client, entries);
    const backup = stat ? replaceFile(file, { stat, bytes }, merged) : createFile(file, merged);
    return { changed: true, backup, losses };
  } catch (error) {
    throw explainFailure(file, error);
  }
}
