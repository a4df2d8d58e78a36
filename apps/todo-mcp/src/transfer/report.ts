import { OPERATOR } from '@quarterdeck/auth';
import { countOf, listSome } from '@quarterdeck/base';
import type { Imported } from '../store/import.js';
import { blockersOf, repeatOf, tagsOf } from '../store/rows.js';
import type { TodoRow } from '../store/schema.js';
import { ownersOf } from './owners.js';
import type { Arrival, Contents, Reading } from './reading.js';

const SAMPLE_SIZE = 5;

function describeRow(row: TodoRow, reading: Reading): string {
  const quote = (text: string): string => reading.quote(text);
  const repeat = repeatOf(row);
  const parts = [
    `${row.id} ${quote(row.title)}`,
    row.shelf !== 'active' && row.shelf,
    row.due_date && `due ${reading.dates.calendar.describe(row.due_date)}`,
    repeat && `repeating ${quote(repeat.text)}`,
    row.priority !== 'medium' && `${row.priority} priority`,
    row.tags && `tags ${listSome(tagsOf(row).map(quote), 5)}`,
    row.parent_id && `sub-task of ${row.parent_id}`,
    row.blocked_by && `blocked by ${listSome(blockersOf(row).map(String), 5)}`,
    row.description && `description ${quote(row.description)}`,
  ];
  return `  ${parts.filter(Boolean).join(', ')}`;
}

/** What an import did or would do. `formatName` is absent for a database. */
export function reportImport(
  { todos, hasOwnIds }: Contents,
  { added, differing, keptIds }: Imported<Arrival>,
  reading: Reading,
  { formatName, dryRun }: { formatName?: string; dryRun?: boolean },
): string[] {
  for (const { todo, row, hasLostLink } of added) {
    for (const kind of todo.losses) reading.lose(kind, todo.place, row.title);
    if (hasLostLink) reading.lose('Link to a todo that is not in the file, dropped', todo.place, row.title);
  }
  for (const { place, row } of differing)
    reading.lose("Skipped, though its state or description is not the list's", place, row.title);
  const skipped = todos.length - added.length;
  const owners = ownersOf(added.map(({ row }) => row));
  const summary = [
    `${dryRun ? 'Would import' : 'Imported'} ${countOf(added.length, 'todo')}`,
    formatName && ` from ${formatName}`,
    owners.some((owner) => owner !== OPERATOR) && ` for ${listSome(owners, 5)}`,
    hasOwnIds && !keptIds && added.length > 0 && ', under new ids',
    skipped > 0 && `. ${dryRun ? 'Would skip' : 'Skipped'} ${skipped} `,
    skipped > 0 &&
      (formatName ? 'that the list has already: an import never overwrites' : 'imported earlier'),
    '.',
  ];
  const sample = dryRun ? added.slice(0, SAMPLE_SIZE).map(({ row }) => describeRow(row, reading)) : [];
  return [
    summary.filter(Boolean).join(''),
    ...sample,
    ...(dryRun && added.length > SAMPLE_SIZE ? [`  and ${added.length - SAMPLE_SIZE} more`] : []),
    ...reading.losses.lines('Not carried over as it was:'),
    ...(dryRun ? ['Nothing was changed.'] : []),
  ];
}
