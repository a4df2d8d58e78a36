import { createHash } from 'node:crypto';
import { OPERATOR } from '@quarterdeck/auth';
import { clip } from '@quarterdeck/base';
import { type Fields, newRow } from '../store/rows.js';
import type { TodoRow } from '../store/schema.js';
import { Description, MAX_BLOCKERS, MAX_TAGS, Tags, Title } from '../todo.js';
import type { Arrival, Reading } from './reading.js';

const MAX_TITLE = Title.maxLength!;
const MAX_DESCRIPTION = Description.maxLength!;

/** Another program's task, before it is fitted to our limits. */
export interface Entry
  extends Omit<Fields, 'description'>, Partial<Pick<TodoRow, 'created_at' | 'updated_at' | 'completed_at'>> {
  /** Links name it by this number, which holds within the file only. */
  id: number;
  place: string;
  origin: string;
  alias?: string;
  /** The lines of its description. */
  notes: string[];
  losses: string[];
  isDeleted?: boolean;
}

export const newEntry = (id: number, place: string, title: string): Entry => ({
  id,
  place,
  title,
  origin: '',
  due: null,
  priority: 'medium',
  tags: [],
  status: 'active',
  repeat: null,
  parent_id: null,
  blocked_by: [],
  notes: [],
  losses: [],
});

/** Keeps in the description what has no field here. */
export function keepAsNote(entry: Entry, kind: string, note: string): void {
  entry.notes.push(note);
  entry.losses.push(`${kind}, kept in the description`);
}

/** Makes origins for a format without ids, from what a task says. Tasks that say the same are numbered. */
export function originsFor(format: string, { tag }: Reading): (...content: string[]) => string {
  const seen = new Map<string, number>();
  return (...content) => {
    const text = JSON.stringify(
      [tag ?? '', ...content].map((part) => part.normalize().replace(/\s+/g, ' ').trim()),
    );
    const hash = createHash('sha256').update(text).digest('base64url').slice(0, 22);
    seen.set(hash, (seen.get(hash) ?? 0) + 1);
    return `${format}:${hash}:${seen.get(hash)}`;
  };
}

/** Finds the words that begin with a sign. They leave the title only at its end, where no sentence needs them. */
export function splitTags(words: string[], signs: string): Pick<Entry, 'title' | 'tags'> {
  const isTag = (word: string): boolean => word.length > 1 && signs.includes(word[0]!);
  // +49301234 is a phone number.
  const end = words.findLastIndex((word) => !isTag(word) || /^\+\d/.test(word)) + 1;
  return {
    title: words.slice(0, end || undefined).join(' '),
    tags: words.filter(isTag).map((word) => word.slice(1)),
  };
}

function fitTitle(entry: Entry): string {
  const title = entry.title.trim();
  if (title.length <= MAX_TITLE) return title;
  const space = title.lastIndexOf(' ', MAX_TITLE - 1);
  const head = space > MAX_TITLE / 2 ? title.slice(0, space) : clip(title, MAX_TITLE).slice(0, -1);
  entry.notes.unshift(`…${title.slice(head.length).trim()}`);
  entry.losses.push(`Title over ${MAX_TITLE} characters, continued in the description`);
  return `${head}…`;
}

function fitTags(entry: Entry): string[] {
  const tags = new Set<string>();
  for (const given of entry.tags.filter((tag) => tag.trim())) {
    const tag = Tags.element.safeParse(given).data;
    if (tag === undefined || (tags.size === MAX_TAGS && !tags.has(tag))) {
      keepAsNote(entry, `Tag too long or beyond the ${MAX_TAGS}th`, `Tag: ${given}`);
      continue;
    }
    tags.add(tag);
    if (given !== given.toLowerCase()) entry.losses.push('Tag put in lower case');
  }
  return [...tags];
}

/** Fits an entry to our limits. One without a title is rejected. */
export function arrivalOf(entry: Entry, reading: Reading): Arrival[] {
  const { id, place, origin, notes, losses, completed_at = '' } = entry;
  const title = Title.safeParse(fitTitle(entry)).data;
  if (title === undefined) {
    reading.reject(place, 'the title is blank. Write one, or remove the task.');
    return [];
  }
  if (reading.tag) entry.tags = [reading.tag, ...entry.tags];
  const tags = fitTags(entry);
  const text = notes.join('\n').trim();
  if (text.length > MAX_DESCRIPTION) losses.push(`Description cut at ${MAX_DESCRIPTION} characters`);
  if (entry.blocked_by.length > MAX_BLOCKERS) losses.push(`Blockers beyond the ${MAX_BLOCKERS}th, dropped`);
  const created_at = entry.created_at ?? (completed_at || reading.now);
  const row = newRow(
    {
      ...entry,
      title,
      tags,
      description: Description.parse(clip(text, MAX_DESCRIPTION)),
      blocked_by: entry.blocked_by.slice(0, MAX_BLOCKERS),
    },
    {
      owner: OPERATOR,
      created_at,
      updated_at: entry.updated_at ?? reading.now,
      completed_at,
      origin,
      ...(entry.isDeleted && { shelf: 'deleted' }),
    },
  );
  return [{ row: { ...row, id }, alias: entry.alias, place, losses: [...new Set(losses)] }];
}
