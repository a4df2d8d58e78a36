import fs from 'node:fs';
import path from 'node:path';
import {
  decodeText,
  isRecord,
  messageOf,
  systemCode,
  ToolError,
  writeFileAtomically,
} from '@quarterdeck/mcp-core';
import { SERVERS } from '../servers.js';
import { type Client, type Entry, TRANSPORT_KEYS } from './clients.js';
import { json } from './json.js';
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
  const servers = { ...recordAt(before[section] ?? {}, section) };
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

/** Ours run one of our bins, or send our token. */
const isOurs = (transport: unknown[]): boolean =>
  [...SERVERS, 'MCP_AUTH_TOKEN'].some((word) => JSON.stringify(transport).includes(word));

const flagsOf = ({ args }: Entry): string[] =>
  [args].flat().filter((word): word is string => typeof word === 'string' && word.startsWith('--'));

/** Refuses to replace another server of the same name, and gives the flags that our own entries would lose. */
function flagsLost(text: string, client: Client, entries: Record<string, Entry>): string[] {
  const servers = recordAt(FORMATS[client.format].parse(text), 'its content')[client.section];
  return Object.entries(entries).flatMap(([name, entry]) => {
    const old = isRecord(servers) ? servers[name] : undefined;
    if (!isRecord(old)) return [];
    if (
      (old.command ?? old.url ?? old.httpUrl) !== undefined &&
      !isOurs(TRANSPORT_KEYS.map((key) => old[key]))
    )
      throw new Error(`its entry "${name}" is another server, which must be renamed or removed first`);
    const lost = flagsOf(old).filter((flag) => !flagsOf(entry).includes(flag));
    return lost.length > 0 ? `${name} no longer has ${lost.join(', ')}.` : [];
  });
}

function mergeBytes(bytes: Buffer, client: Client, entries: Record<string, Entry>): string | undefined {
  const text = decodeText(bytes);
  if (text.includes('\uFFFD') && !bytes.includes('\uFFFD')) throw new Error('it is not UTF-8');
  const merged = mergeText(text, client, entries);
  if (merged === text) return undefined;
  const mark = bytes.toString('utf8', 0, 3) === '\uFEFF' ? '\uFEFF' : '';
  return mark + (bytes.includes('\r\n') ? merged.replaceAll('\n', '\r\n') : merged);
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
    const losses = flagsLost(decodeText(bytes), client, entries);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    const backup = stat && `${file}.${new Date().toISOString().replace(/\D/g, '')}.bak`;
    // Other servers' entries may hold secrets.
    if (backup) fs.writeFileSync(backup, bytes, { mode: 0o600, flag: 'wx', flush: true });
    writeFileAtomically(file, merged, stat ? stat.mode & 0o777 : 0o600);
    return { changed: true, backup, losses };
  } catch (error) {
    throw new ToolError('conflict', `${file} was left as it is: ${systemCode(error) ?? messageOf(error)}.`, {
      hint: 'Repair it and run this again, or leave out --write and paste the entry yourself.',
    });
  }
}
