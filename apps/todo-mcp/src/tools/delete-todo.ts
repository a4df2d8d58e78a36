import { countOf } from '@quarterdeck/base';
import { changes } from '@quarterdeck/mcp-core';
import { defineTool } from '../define-tool.js';
import { DryRun, Previewed, readyNote, reportOn, sentences, type Told, withEffect } from './shared/report.js';
import { selectedIds, Selection } from './shared/selection.js';
import { labelOf } from './shared/wording.js';

export const deleteTodo = defineTool({
  name: 'delete_todo',
  title: 'Delete todos',
  description: 'Deletes one todo or several, all or none. restore_todo undoes it.',
  input: Selection.extend({ dry_run: DryRun }),
  output: Previewed,
  annotations: changes({ destructive: true, idempotent: true }),
  cli: { aliases: ['delete'], positional: ['id'], several: { list: 'ids' } },
  async handler({ dry_run, ...selection }, { services, ...call }) {
    const ids = selectedIds(selection);
    const list = await services.open(call);
    const { changes, nowReady } = await list.move(ids, 'deleted', dry_run);
    const tell = (lead: string): Told[] =>
      changes.map((change) => {
        const { todo, verb } = change;
        const label = labelOf(todo, services.redactor);
        const left =
          verb && todo.open_subtasks ? ` That leaves ${countOf(todo.open_subtasks, 'active sub-task')}.` : '';
        return {
          ...change,
          message: verb ? `${lead} todo ${label}.${left}` : `Todo ${label} was deleted already.`,
          isWarning: left !== '',
        };
      });
    if (dry_run)
      return withEffect(reportOn(selection.ids, 'Would delete', tell('Would delete')), tell('Delete'));
    const closing = sentences(readyNote(nowReady, services.redactor), 'restore_todo undoes it.');
    return reportOn(selection.ids, 'Deleted', tell('Deleted'), closing);
  },
});
