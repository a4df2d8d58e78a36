import { changes } from '@quarterdeck/mcp-core';
import { defineTool } from '../define-tool.js';
import { Changed, labelOf, reportOn, selectedIds, Selection } from './shared/selection.js';

export const restoreTodo = defineTool({
  name: 'restore_todo',
  title: 'Restore todos',
  description: 'Brings deleted todos back as they were. list_todos with status "deleted" shows them.',
  input: Selection,
  output: Changed,
  annotations: changes({ destructive: false, idempotent: true }),
  cli: { aliases: ['restore'], positional: ['id'], several: { list: 'ids' } },
  async handler(selection, { services, signal }) {
    const ids = selectedIds(selection);
    const { store, show } = await services.open(undefined, signal);
    const done = (await store.move(ids, 'restored')).map(({ row, changed }) => {
      const todo = show(row);
      return {
        todo,
        changed,
        message: changed
          ? `Restored todo ${labelOf(todo, services.redactor)}.`
          : `Todo ${labelOf(todo, services.redactor)} was not deleted.`,
      };
    });
    return reportOn(selection, 'Restored', done);
  },
});
