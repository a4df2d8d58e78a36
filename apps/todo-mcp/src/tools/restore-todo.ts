import { changes } from '@quarterdeck/mcp-core';
import { defineTool } from '../define-tool.js';
import { Changed, reportOn } from './shared/report.js';
import { selectedIds, Selection } from './shared/selection.js';
import { labelOf } from './shared/wording.js';

export const restoreTodo = defineTool({
  name: 'restore_todo',
  title: 'Restore todos',
  description: 'Brings deleted todos back as they were. list_todos with status "deleted" shows them.',
  input: Selection,
  output: Changed,
  annotations: changes({ destructive: false, idempotent: true }),
  cli: { aliases: ['restore'], positional: ['id'], several: { list: 'ids' } },
  async handler(selection, { services, ...call }) {
    const ids = selectedIds(selection);
    const list = await services.open(call);
    const told = (await list.move(ids, 'restored')).changes.map((change) => {
      const label = labelOf(change.todo, services.redactor);
      return {
        ...change,
        message: change.verb ? `Restored todo ${label}.` : `Todo ${label} was not deleted.`,
      };
    });
    return reportOn(selection.ids, 'Restored', told);
  },
});
