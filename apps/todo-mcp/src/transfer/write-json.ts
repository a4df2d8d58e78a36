import { OPERATOR } from '@quarterdeck/auth';
import { withControlsVisible } from '@quarterdeck/base';
import type { Repeat } from '../repeats/repeat.js';
import { blockersOf, repeatOf, tagsOf } from '../store/rows.js';
import type { TodoRow } from '../store/schema.js';
import { type ExportedTodo, FORMAT, VERSION } from './json-format.js';

/** A JSON array with one item a line. Its escapes keep a terminal from acting on the text. */
export function* jsonLines(items: Iterable<unknown>): Generator<string> {
  let separator = '\n';
  yield '[';
  for (const item of items) {
    yield separator + withControlsVisible(JSON.stringify(item));
    separator = ',\n';
  }
  yield '\n]';
}

/** The same repeat gives the same bytes, in whatever order its fields were stored. */
const inOrder = ({ text, rule, start, zone, until, left, after_completion }: Repeat): Repeat => ({
  text,
  rule,
  start,
  zone,
  until,
  left,
  after_completion,
});

function exported(row: TodoRow): ExportedTodo {
  const repeat = repeatOf(row);
  return {
    id: row.id,
    title: row.title,
    description: row.description,
    due_date: row.due_date,
    priority: row.priority,
    tags: row.tags === null ? null : tagsOf(row),
    status: row.status,
    deleted: row.shelf === 'deleted',
    created_at: row.created_at,
    updated_at: row.updated_at,
    completed_at: row.completed_at || null,
    recurrence: repeat?.text ?? null,
    parent_id: row.parent_id,
    blocked_by: blockersOf(row),
    repeat: repeat && inOrder(repeat),
    next_id: row.next_id,
    origin: row.origin,
    owner: row.owner === OPERATOR ? undefined : row.owner,
  };
}

export function* writeJson(rows: TodoRow[]): Generator<string> {
  yield `{"format":"${FORMAT}","version":${VERSION},"todos":`;
  yield* jsonLines(rows.map(exported));
  yield '}\n';
}
