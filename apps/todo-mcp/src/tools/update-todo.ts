import { AppError, type Redactor } from '@quarterdeck/base';
import { changes } from '@quarterdeck/mcp-core';
import type { Calendar } from '../dates/calendar.js';
import { defineTool } from '../define-tool.js';
import type { Change } from '../list/change.js';
import type { Patch } from '../list/update.js';
import {
  Blockers,
  Description,
  DueDate,
  ParentId,
  Priority,
  Recurrence,
  Status,
  Tags,
  TimeZone,
  Title,
  Todo,
} from '../todo.js';
import { Changed, readyNote, reportOn, sentences, type Told } from './shared/report.js';
import { selectedIds, Selection } from './shared/selection.js';
import { labelOf, scheduleOf, waitsOf } from './shared/wording.js';

function tell(change: Change, patch: Patch, calendar: Calendar, redactor: Redactor): Told {
  const { todo, verb, next, note } = change;
  const label =
    labelOf(todo, redactor) + (patch.due_date || patch.recurrence ? scheduleOf(todo, calendar) : '');
  const unfinished = verb === 'Completed' && waitsOf(todo);
  const message = sentences(
    verb
      ? `${verb} todo ${label}.`
      : `Todo ${label} ${patch.status === 'completed' ? 'was completed already' : 'needed no change'}.`,
    next && `Its next repeat is todo ${next.id}, due ${calendar.describe(next.due_date!)}.`,
    note,
    unfinished && `It was still waiting for ${unfinished}.`,
  );
  return { ...change, message, isWarning: Boolean(unfinished) };
}

export const updateTodo = defineTool({
  name: 'update_todo',
  title: 'Change todos',
  description:
    'Changes the given fields of one todo or several, all or none. "" clears a text or date, [] a list, and 0 parent_id. Completing a repeating todo adds its next.',
  input: Selection.extend({
    title: Title.optional(),
    description: Description.min(0).optional(),
    due_date: DueDate.min(0).optional(),
    priority: Priority.optional(),
    tags: Tags.optional(),
    add_tags: Tags.optional(),
    remove_tags: Tags.optional(),
    status: Status.optional(),
    recurrence: Recurrence.min(0).optional(),
    parent_id: ParentId.optional(),
    blocked_by: Blockers.optional(),
    time_zone: TimeZone,
  }),
  output: Changed.extend({ next: Todo.optional() }),
  annotations: changes({ destructive: true, idempotent: true }),
  cli: {
    aliases: ['update'],
    positional: ['id'],
    several: { list: 'ids' },
    shortcuts: {
      done: { summary: 'Complete todos', arguments: { status: 'completed' }, keeps: ['ids', 'time_zone'] },
    },
  },
  async handler({ id, ids, time_zone, ...patch }, { services, ...call }) {
    const selected = selectedIds({ id, ids });
    if (Object.keys(patch).length === 0) {
      throw new AppError('invalid_input', 'No field to change was given.', {
        hint: 'Pass title, due_date, status or another field. null leaves a field as it is; "" clears the description, due date or recurrence, [] clears tags or blockers, and 0 the parent.',
      });
    }
    const list = await services.open(call, time_zone);
    const { changes, nowReady } = await list.update(selected, patch);
    const told = changes.map((change) => tell(change, patch, list.calendar, services.redactor));
    const verb = patch.status === 'completed' ? 'Completed' : 'Updated';
    const outcome = reportOn(ids, verb, told, readyNote(nowReady, services.redactor));
    return { ...outcome, data: { ...outcome.data, next: ids ? undefined : changes[0]!.next } };
  },
});
