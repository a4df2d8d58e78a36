import { type ReactNode, useMemo, useState } from 'react';
import { callTool, TIME_ZONE } from '../api.js';
import { useAction } from '../hooks.js';
import { formatWhen } from '../model/format.js';
import { Badge, Empty, Problem } from '../components.js';
import { type BoardProps, ListView, useList } from './list.js';
import { type Todo, TodoEditor } from './todo-editor.js';

const SHELVES = ['active', 'completed', 'archived', 'deleted'];

export function Todos(props: BoardProps): ReactNode {
  const { name, tools } = props.server;
  const [status, setStatus] = useState('active');
  const [title, setTitle] = useState('');
  const [editing, setEditing] = useState<number>();
  const list = useList<Todo>(
    props,
    'list_todos',
    'todos',
    3000,
    useMemo(() => ({ status, time_zone: TIME_ZONE }), [status]),
  );
  const action = useAction(list.reload);
  const call = (tool: string, args: object): Promise<boolean> => action.run(() => callTool(name, tool, args));
  const canEdit = tools.includes('update_todo') && status !== 'deleted';
  const closeIf = (isDone: boolean): unknown => isDone && setEditing(undefined);

  const rowOf = (todo: Todo): ReactNode => (
    <li key={todo.id} className="line">
      <input
        type="checkbox"
        aria-label={`Done: ${todo.title}`}
        checked={todo.status === 'completed'}
        disabled={!canEdit}
        onChange={({ target }) =>
          void call('update_todo', { id: todo.id, status: target.checked ? 'completed' : 'active' })
        }
      />
      <div className="grow todo">
        <div>
          {todo.title}
          <small>
            {[
              todo.due_date && formatWhen(todo.due_date),
              todo.tags?.map((tag) => `#${tag}`).join(' '),
              todo.description,
            ]
              .filter(Boolean)
              .join(' · ')}
          </small>
        </div>
        {todo.overdue && <Badge word="overdue" />}
        {todo.priority !== 'medium' && <Badge word={todo.priority} />}
      </div>
      {canEdit && (
        <button className="quiet" aria-label={`Edit ${todo.title}`} onClick={() => setEditing(todo.id)}>
          Edit
        </button>
      )}
      {status === 'deleted' && tools.includes('restore_todo') && (
        <button
          className="quiet"
          aria-label={`Restore ${todo.title}`}
          onClick={() => void call('restore_todo', { id: todo.id })}
        >
          Restore
        </button>
      )}
    </li>
  );

  return (
    <>
      <form
        className="line"
        onSubmit={(event) => {
          event.preventDefault();
          if (!action.isBusy)
            void call('create_todo', { title }).then(
              (isDone) => isDone && setTitle((typed) => (typed === title ? '' : typed)),
            );
        }}
      >
        {tools.includes('create_todo') && (
          <>
            <input
              className="grow"
              aria-label="New todo"
              placeholder="Add a todo"
              required
              maxLength={200}
              value={title}
              onChange={({ target }) => setTitle(target.value)}
            />
            <button className="primary">Add</button>
          </>
        )}
        <select aria-label="Show" value={status} onChange={({ target }) => setStatus(target.value)}>
          {SHELVES.map((shelf) => (
            <option key={shelf}>{shelf}</option>
          ))}
        </select>
      </form>
      <Problem text={action.error?.message} hint={action.error?.hint} />
      <ListView list={list} empty={<Empty title={`No ${status} todos`} />}>
        {(todos) =>
          todos.map((todo) =>
            todo.id === editing ? (
              <TodoEditor
                key={todo.id}
                todo={todo}
                onCancel={() => setEditing(undefined)}
                onSave={(fields) =>
                  void call('update_todo', { id: todo.id, time_zone: TIME_ZONE, ...fields }).then(closeIf)
                }
                onDelete={() => void call('delete_todo', { id: todo.id }).then(closeIf)}
              />
            ) : (
              rowOf(todo)
            ),
          )
        }
      </ListView>
    </>
  );
}
