import { listSome, type Redactor } from '@quarterdeck/base';
import { fromRows, type Outcome, ResultRow, resultRow } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import type { Change } from '../../list/change.js';
import { Todo } from '../../todo.js';
import { labelOf } from './wording.js';

/** `todo` for one, and a row for each of several: a hundred whole todos would not fit a reply. */
export const Changed = z.object({
  todo: Todo.optional(),
  changed: z.boolean().optional().describe('False if no todo needed a change.'),
  results: z.array(ResultRow.extend({ id: z.int(), next_id: z.int().optional() })).optional(),
});

export const DryRun = z.boolean().default(false).describe('Only say what would happen.');
export const Previewed = Changed.extend({ effect: z.string().optional() });

/** A change with what the reply says of it. */
export interface Told extends Change {
  message: string;
  isWarning?: boolean;
}

/** Joins the sentences that there are. */
export const sentences = (...parts: (string | false | undefined)[]): string =>
  parts.filter(Boolean).join(' ');

export const readyNote = (todos: Todo[], redactor: Redactor): string | false =>
  todos.length > 0 &&
  `Now ready: ${listSome(
    todos.map((todo) => labelOf(todo, redactor)),
    5,
  )}.`;

/** The reply to a change of one todo, or with `ids` of several. `closing` ends its message. */
export function reportOn(
  ids: number[] | undefined,
  verb: string,
  told: Told[],
  closing?: string | false,
): Outcome<z.input<typeof Changed>> {
  const results = told.map(({ todo: { id }, next, message, isWarning }) => ({
    ...resultRow(String(id), message, isWarning ? 'warning' : 'ok'),
    id,
    next_id: next?.id,
  }));
  const outcome = fromRows({ results }, { verb, noun: 'todo' });
  const count = told.filter((change) => change.verb).length;
  const counted =
    count === told.length
      ? `${verb} ${count} todos.`
      : `${verb} ${count} of ${told.length} todos; the rest needed no change.`;
  const warned = told.filter(({ isWarning }) => isWarning).map(({ todo }) => String(todo.id));
  const message =
    told.length === 1
      ? outcome.message
      : sentences(counted, warned.length > 0 && `Mind what is said of todo ${listSome(warned, 10)}.`);
  return {
    ...outcome,
    message: sentences(message, closing),
    data: { ...(ids ? { results } : { todo: told[0]!.todo }), ...(count === 0 && { changed: false }) },
  };
}

/** A client shows a dry run's `effect` to the person who approves the real call. */
export const withEffect = (
  outcome: Outcome<z.input<typeof Changed>>,
  told: Told[],
): Outcome<z.input<typeof Previewed>> => ({
  ...outcome,
  data: { ...outcome.data, effect: told.map(({ message }) => message).join('\n') },
});
