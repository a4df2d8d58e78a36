import { AppError } from '@quarterdeck/base';
import { changes } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { defineTool } from '../define-tool.js';
import { DryRun, Previewed, readyNote, reportOn, sentences, type Told, withEffect } from './shared/report.js';
import { selectedIds, Selection } from './shared/selection.js';
import { labelOf } from './shared/wording.js';

export const undoTodoChange = defineTool({
  name: 'undo_todo_change',
  title: 'Undo a change',
  description: "Takes back a todo's last change, a completion with its next repeat. Again goes further back.",
  input: Selection.extend({
    updated_at: z.string().optional().describe('Refuse if the todo has another.'),
    dry_run: DryRun,
  }),
  output: Previewed,
  annotations: changes({ destructive: true, idempotent: false }),
  cli: { aliases: ['undo'], positional: ['id'], several: { list: 'ids' } },
  async handler({ updated_at, dry_run, ...selection }, { services, ...call }) {
    const list = await services.open(call);
    // Not undone unasked, since the latest change may be another client's.
    const latest = (selection.id ?? selection.ids) ? [] : await list.lastChangedIds();
    if (latest.length > 0) {
      throw new AppError('invalid_input', 'Give the id of the todo whose last change to undo.', {
        hint: `The latest change that can be undone was to todo ${latest.join(', ')}.`,
      });
    }
    const { changes, nowReady } = await list.undo(selectedIds(selection), updated_at, dry_run);
    const tell = (lead: string): Told[] =>
      changes.map((change) => {
        const label = labelOf(change.todo, services.redactor);
        const done = change.verb
          ? `${lead} ${change.verb} todo ${label}.`
          : `The last call left todo ${label} as it was.`;
        return { ...change, message: sentences(done, change.note) };
      });
    if (dry_run)
      return withEffect(
        reportOn(selection.ids, 'Would undo the last change of', tell('Would undo')),
        tell('Undo'),
      );
    return reportOn(
      selection.ids,
      'Undid the last change of',
      tell('Undid'),
      readyNote(nowReady, services.redactor),
    );
  },
});
