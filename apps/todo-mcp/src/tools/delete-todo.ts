import { countOf } from '@quarterdeck/base';
import { changes } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { defineTool } from '../define-tool.js';
import type { Change } from '../list/change.js';
import { Changed, readyNote, reportOn, sentences } from './shared/report.js';
import { selectedIds, Selection } from './shared/selection.js';
import { labelOf } from './shared/wording.js';

export const deleteTodo = defineTool({
  name: 'delete_todo',
  title: 'Delete todos',
  description: 'Deletes one todo or several, all or none. restore_todo undoes it.',
  input: Selection.extend({ dry_run: z.boolean().default(false).describe('Only say what would go.') }),
  output: Changed.extend({ effect: z.string().optional() }),
  annotations: changes({ destructive: true, idempotent: true }),
  cli: { aliases: ['delete'], positional: ['id'], several: { list: 'ids' } },
  async handler({ dry_run, ...selection }, { services, signal }) {
    const ids = selectedIds(selection);
    const list = await services.open(undefined, signal);
    const tell = (change: Change, verb: string) => {
      const { todo } = change;
      const label = labelOf(todo, services.redactor);
      const left =
        change.verb && todo.open_subtasks
          ? ` That leaves ${countOf(todo.open_subtasks, 'active sub-task')}.`
          : '';
      const message = change.verb ? `${verb} todo ${label}.${left}` : `Todo ${label} was deleted already.`;
      return { ...change, message, isWarning: left !== '' };
    };
    if (!dry_run) {
      const { changes, nowReady } = await list.move(ids, 'deleted');
      const closing = sentences(readyNote(nowReady, services.redactor), 'restore_todo undoes it.');
      return reportOn(
        selection.ids,
        'Deleted',
        changes.map((change) => tell(change, 'Deleted')),
        closing,
      );
    }
    const planned = (await list.get(ids)).map(({ todo, isDeleted }) => ({
      todo,
      verb: isDeleted ? undefined : 'Deleted',
    }));
    const outcome = reportOn(
      selection.ids,
      'Would delete',
      planned.map((change) => tell(change, 'Would delete')),
    );
    // A client shows this to the person who approves the deletion.
    const effect = planned.map((change) => tell(change, 'Delete').message).join('\n');
    return { ...outcome, data: { ...outcome.data, effect } };
  },
});
