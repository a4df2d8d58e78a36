import { type ReactNode, useMemo, useState } from 'react';
import { TIME_ZONE } from '../../api.js';
import { Empty } from '../../components.js';
import { type OutlineRow, outlineOf, type Todo } from '../../model/todo.js';
import { type BoardProps, ListView, useList } from '../list.js';
import { abilitiesOf } from './abilities.js';
import { Adder } from './adder.js';
import { TodoEditor } from './editor.js';
import { OutcomeBar } from './outcome.js';
import { TodoRow } from './row.js';
import { useChanges } from './use-changes.js';
import { useLinkable } from './use-linkable.js';
import { type ViewName, VIEWS, viewsOffered } from './views.js';

export function Todos(props: BoardProps): ReactNode {
  const { name } = props.server;
  const can = abilitiesOf(props.server);
  const [view, setView] = useState<ViewName>('active');
  const [editor, setEditor] = useState<{ id: number; open?: Todo }>();
  const [parent, setParent] = useState<Todo>();
  const filter = useMemo(() => ({ ...VIEWS[view].filter, time_zone: TIME_ZONE }), [view]);
  const list = useList<Todo>(props, 'list_todos', 'todos', 3000, filter);
  const { outcome, change, showRefusal, dismiss } = useChanges(name, can, list.reload);
  const isChoosing =
    editor?.open !== undefined && (can('update_todo', 'parent_id') || can('update_todo', 'blocked_by'));
  const linkable = useLinkable(name, list.value?.rows ?? [], isChoosing, props.changes);
  const canEdit = can('update_todo') && view !== 'deleted';

  function rowOf({ todo, depth }: OutlineRow): ReactNode {
    const { id } = todo;
    if (canEdit && editor?.id === id && editor.open) {
      // A slow save must not close the editor of another todo.
      const close = (): void => setEditor((now) => (now?.id === id ? { id } : now));
      return (
        <TodoEditor key={id} todo={todo} can={can} change={change} linkable={linkable} onClose={close} />
      );
    }
    const tick = async (isDone: boolean): Promise<boolean> => {
      const refusal = await change('update_todo', { id, status: isDone ? 'completed' : 'active' });
      showRefusal(refusal);
      return !refusal;
    };
    const takesSubtask = can('create_todo', 'parent_id') && view !== 'deleted' && todo.status === 'active';
    const canRestore = can('restore_todo') && view === 'deleted';
    return (
      <TodoRow
        key={id}
        todo={todo}
        depth={depth}
        titleOf={linkable.titleOf}
        wantsFocus={editor?.id === id}
        onTick={canEdit ? tick : undefined}
        onEdit={canEdit ? () => setEditor({ id, open: todo }) : undefined}
        onAddSubtask={takesSubtask ? () => setParent({ ...todo }) : undefined}
        onRestore={canRestore ? () => void change('restore_todo', { id }).then(showRefusal) : undefined}
      />
    );
  }

  // Nesting would break the order in which they were done.
  const arranged = (todos: Todo[]): OutlineRow[] =>
    view === 'done' ? todos.map((todo) => ({ todo, depth: 0 })) : outlineOf(todos);
  // A todo that leaves the view while it is edited stays, with its draft.
  const edited = editor?.open;
  const rows = list.value?.rows ?? [];
  const shown =
    list.value && edited && !rows.some(({ id }) => id === edited.id)
      ? { ...list, value: { ...list.value, rows: [edited, ...rows] } }
      : list;
  const total = list.value?.total;
  return (
    <>
      {can('create_todo') && <Adder can={can} change={change} parent={parent} onParent={setParent} />}
      <OutcomeBar outcome={outcome} onDismiss={dismiss} />
      <div className="line">
        <select
          aria-label="Show"
          value={view}
          onChange={({ target }) => {
            setView(target.value as ViewName);
            setEditor(undefined);
          }}
        >
          {viewsOffered(can).map(([value, { label }]) => (
            <option key={value} value={value}>
              {label}
            </option>
          ))}
        </select>
        <small>{total ? `${total} todo${total === 1 ? '' : 's'}` : ''}</small>
      </div>
      <ListView list={shown} empty={<Empty title={VIEWS[view].empty} />}>
        {(todos) => arranged(todos).map(rowOf)}
      </ListView>
    </>
  );
}
