// Reads `task export`. A project becomes the tag `project:NAME`, `depends` the blockers, and a template with its
// pending instances one repeating todo. Annotations, `wait`, `scheduled`, `start` and user-defined attributes
// become lines of the description.
import { isRecord, parseJson, withControlsVisible } from '@quarterdeck/base';
import type { Todo } from '../todo.js';
import { arrivalOf, type Entry, keepAsNote, newEntry, originsFor } from './entry.js';
import { checked, parseOrRefuse } from './json-input.js';
import { type Contents, type Reading, refuseTooMany, unreadable } from './reading.js';
import { ORIGIN_PREFIX, PROJECT_PREFIX, Task, uuidOf } from './taskwarrior-format.js';
import { joinSeries, type ReadTask } from './taskwarrior-series.js';

const PRIORITIES = new Map<string, Todo['priority']>([
  ['H', 'high'],
  ['M', 'medium'],
  ['L', 'low'],
]);
/** Beside what we read, these are Taskwarrior's own bookkeeping. */
const KNOWN = new Set([...Object.keys(Task.shape), 'id', 'urgency', 'imask', 'rtype']);

const isoOf = (ms: number | undefined): string | undefined =>
  ms === undefined ? undefined : new Date(ms).toISOString();

/** A JSON array, or one object a line, which old versions end with a comma. */
function valuesIn(text: string): { value: unknown; place: string }[] {
  const whole = /^\s*\[/.test(text) ? parseOrRefuse(text, 'the file') : parseJson(text);
  if (whole !== undefined) {
    const values: unknown[] = Array.isArray(whole) ? whole : [whole];
    refuseTooMany(values.length);
    return values.map((value, index) => ({ value, place: `task ${index + 1}` }));
  }
  const lines = text.split('\n');
  refuseTooMany(lines.filter((line) => line.trim()).length);
  return lines.flatMap((line, index) => {
    const place = `line ${index + 1}`;
    return line.trim() ? { value: parseOrRefuse(line.trim().replace(/,$/, ''), place), place } : [];
  });
}

/** Other programs' JSON has descriptions and uuids too, but hardly with these. */
const isTask = (value: unknown): boolean =>
  isRecord(value) &&
  'description' in value &&
  !('title' in value) &&
  ('entry' in value || 'urgency' in value || ('uuid' in value && 'status' in value));

function entryOf(task: Task, id: number, place: string, { dates }: Reading): Entry {
  const { status, priority = '', project } = task;
  const entry: Entry = {
    ...newEntry(id, place, task.description),
    due: task.due === undefined ? null : dates.dateOrTime(task.due),
    priority: PRIORITIES.get(priority.toUpperCase()) ?? 'medium',
    tags: project ? [PROJECT_PREFIX + project, ...task.tags] : task.tags,
    status: status === 'completed' ? 'completed' : 'active',
    isDeleted: status === 'deleted',
    created_at: isoOf(task.entry),
    updated_at: isoOf(task.modified ?? task.end ?? task.entry),
    completed_at: status === 'completed' ? isoOf(task.end) : undefined,
    notes: task.annotations.map(({ description }) => description),
  };
  if (entry.notes.length > 0) entry.losses.push('Annotation, kept in the description without its time');
  if (priority && !PRIORITIES.has(priority.toUpperCase()))
    keepAsNote(entry, 'Priority other than H, M or L', `priority: ${priority}`);
  for (const name of ['wait', 'scheduled', 'start', 'until'] as const) {
    const ms = task[name];
    // In a series, `until` is its end.
    if (ms !== undefined && !(name === 'until' && task.recur))
      keepAsNote(entry, `Date "${name}"`, `${name}: ${dates.dateOrTime(ms).text}`);
  }
  for (const [name, value] of Object.entries(task).filter(([name]) => !KNOWN.has(name)))
    keepAsNote(
      entry,
      'User-defined attribute',
      `${name}: ${typeof value === 'string' ? value : JSON.stringify(value)}`,
    );
  if (status === 'recurring' && !task.recur) entry.losses.push('Template without a period, not repeating');
  return entry;
}

export function readTaskwarrior(text: string, reading: Reading, isNamed: boolean): Contents {
  // Taskwarrior leaves most control characters unescaped, which JSON forbids.
  const values = valuesIn(withControlsVisible(text));
  if (!isNamed && values.length > 0 && !values.some(({ value }) => isTask(value)))
    throw unreadable(
      "the file is JSON, but neither todo-mcp's export nor Taskwarrior's",
      'Write it with todo-mcp export or task export.',
    );
  const ids = new Map<string, number>();
  const idOf = (origin: string): number => ids.get(origin) ?? ids.set(origin, ids.size + 1).get(origin)!;
  const originOf = originsFor('task', reading);
  const byId = new Map<number, ReadTask>();
  for (const { value, place } of values) {
    // To Taskwarrior, an empty attribute is none.
    const given = isRecord(value)
      ? Object.fromEntries(
          Object.entries(value).filter(([name, part]) => name === 'description' || (part ?? '') !== ''),
        )
      : value;
    const task = checked(Task, given, place, reading);
    if (!task) continue;
    const origin = task.uuid
      ? ORIGIN_PREFIX + task.uuid
      : originOf(task.description, String(task.entry), String(task.due));
    const entry = { ...entryOf(task, idOf(origin), place, reading), origin };
    const twin = byId.get(entry.id)?.entry;
    if (twin) reading.lose('Task whose uuid comes again later, left out', twin.place, twin.title);
    byId.set(entry.id, { task, entry });
  }

  const tasks = [...byId.values()];
  const replaced = joinSeries(tasks, reading);
  const todos = tasks
    .filter(({ entry }) => !replaced.has(entry.id))
    .flatMap(({ task, entry }) => {
      const blockers = task.depends.map((uuid) => idOf(ORIGIN_PREFIX + uuid));
      // An instance may depend on another of its series, which is now the same todo.
      entry.blocked_by = blockers.flatMap((id) =>
        replaced.get(id) === entry.id ? [] : (replaced.get(id) ?? id),
      );
      return arrivalOf(entry, reading);
    });
  return {
    todos,
    hasOwnIds: false,
    outside: new Map([...ids].flatMap(([origin, id]) => (byId.has(id) ? [] : [[id, origin]]))),
    exportedAs: (identity) => ORIGIN_PREFIX + uuidOf(identity),
  };
}
