import { changes } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { defineTool } from '../define-tool.js';
import { Changed, labelOf, reportOn, selectedIds, Selection } from './shared/selection.js';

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
    const { store, show } = await services.open(undefined, signal);
    const moved = dry_run
      ? (await store.get(ids)).map((row) => ({ row, changed: row.shelf !== 'deleted' }))
      : await store.move(ids, 'deleted');
    const verb = dry_run ? 'Would delete' : 'Deleted';
    const done = moved.map(({ row, changed }) => {
      const todo = show(row);
      return {
        todo,
        changed,
        message: changed
          ? `${verb} todo ${labelOf(todo, services.redactor)}.`
          : `Todo ${labelOf(todo, services.redactor)} was deleted already.`,
      };
    });
    const outcome = reportOn(selection, verb, done);
    if (!dry_run) return { ...outcome, message: `${outcome.message} restore_todo undoes it.` };
    // A client shows this to the person who approves the deletion.
    const effect = done
      .map(({ todo, changed, message }) =>
        changed ? `Delete todo ${labelOf(todo, services.redactor)}.` : message,
      )
      .join('\n');
    return { ...outcome, data: { ...outcome.data, effect } };
  },
});
