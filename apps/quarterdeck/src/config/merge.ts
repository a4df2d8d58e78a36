import fs from 'node:fs';
import path from 'node:path';
import {
  AppError,
  decodeText,
  isRecord,
  messageOf,
  systemCode,
  writeFileAtomically,
  writeTargetOf,
} from '@quarterdeck/base';
import { type Client, type Entry, TRANSPORT_KEYS } from './clients.js';
import { json } from './json.js';
import { checkReplacement } from './replacement.js';
import { toml } from './toml.js';

export const FORMATS = { json, toml };

/** The same for equal values, whatever the order of their keys. */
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
  throw new Error(`${place} is no object`);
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
    // It has the same cause as a wrong reading.
  }
  throw new Error(`${section} is written in a form that cannot be edited safely, such as inline or twice`);
}

function checkReplacements(text: string, client: Client, entries: Record<string, Entry>): string[] {
  const servers = recordAt(FORMATS[client.format].parse(text), 'its content')[client.section];
  return Object.entries(entries).flatMap(([name, entry]) => {
    const old = isRecord(servers) ? servers[name] : undefined;
    return isRecord(old) ? checkReplacement(name, old, entry, client) : [];
  });
}

function mergeBytes(bytes: Buffer, client: Client, entries: Record<string, Entry>): string | undefined {
  const text = decodeText(bytes, 'it');
  const merged = mergeText(text, client, entries);
  if (merged === text) return undefined;
  const mark = bytes.toString('utf8', 0, 3) === '\uFEFF' ? '\uFEFF' : '';
  return mark + (bytes.includes('\r\n') ? merged.replaceAll('\n', '\r\n') : merged);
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

/** Merges into the file, keeping a copy of what it held. */
export function writeEntries(
  file: string,
  client: Client,
  entries: Record<string, Entry>,
): { changed: boolean; backup?: string; losses: string[] } {
  try {
    const stat = fs.statSync(file, { throwIfNoEntry: false });
    const bytes = stat ? fs.readFileSync(file) : Buffer.alloc(0);
    const merged = mergeBytes(bytes, client, entries);
    if (merged === undefined) return { changed: false, losses: [] };
    const losses = checkReplacements(decodeText(bytes, 'it'), client, entries);
    // A rename would replace it all the same.
    if (stat && (stat.mode & 0o222) === 0) throw new Error('it is read-only');
    if (stat) fs.accessSync(file, fs.constants.W_OK);
    const target = writeTargetOf(file);
    fs.mkdirSync(path.dirname(target), { recursive: true });
    const backup = stat && `${file}.${new Date().toISOString().replace(/\D/g, '')}.bak`;
    // Other servers' entries may hold secrets.
    if (backup) fs.writeFileSync(backup, bytes, { mode: 0o600, flag: 'wx', flush: true });
    writeFileAtomically(target, merged, stat ? stat.mode & 0o777 : 0o600);
    if (stat) restoreRights(target, stat);
    return { changed: true, backup, losses };
  } catch (error) {
    throw new AppError('conflict', `${file} was left as it is: ${systemCode(error) ?? messageOf(error)}.`, {
      hint: 'Repair it and run this again, or leave out --write and paste the entry yourself.',
    });
  }
}
