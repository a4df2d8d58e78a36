import { AppError } from '@quarterdeck/base';
import { changes } from '@quarterdeck/mcp-core';
import { defineTool } from '../define-tool.js';
import { Changed, readyNote, reportOn, sentences } from './shared/report.js';
import { selectedIds, Selection } from './shared/selection.js';
import { labelOf } from './shared/wording.js';

export const undoTodoChange = defineTool({
  name: 'undo_todo_change',
  title: 'Undo a change',
  description: "Takes back a todo's last change, a completion with its next repeat. Again goes further back.",
  input: Selection,
  output: Changed,
  annotations: changes({ destructive: true, idempotent: false }),
  cli: { aliases: ['undo'], positional: ['id'], several: { list: 'ids' } },
  async handler(selection, { services, signal }) {
    const list = await services.open(undefined, signal);
    // Not undone unasked, since the latest change may be another client's.
    const latest = (selection.id ?? selection.ids) ? [] : await list.lastChangedIds();
    if (latest.length > 0) {
      throw new AppError('invalid_input', 'Give the id of the todo whose last change to undo.', {
        hint: `The latest change that can be undone was to todo ${latest.join(', ')}.`,
      });
    }
    const { changes, nowReady } = await list.undo(selectedIds(selection));
    const told = changes.map((change) => ({
      ...change,
      message: sentences(`${change.verb} todo ${labelOf(change.todo, services.redactor)}.`, change.note),
    }));
    return reportOn(selection.ids, 'Undid the last change of', told, readyNote(nowReady, services.redactor));
  },
});
