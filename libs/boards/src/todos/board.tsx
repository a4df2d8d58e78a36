import { type ReactNode, use, useState } from 'react';
import type { BoardProps } from '../board.js';
import { CurrentAccess, useCan } from '../data/access.js';
import { plural } from '../model/format.js';
import { hrefOf } from '../model/route.js';
import { outlineOf, type OutlineRow, type Todo } from '../model/todo.js';
import { setQuery } from '../route.js';
import { PagedList, Rows } from '../ui/rows.js';
import { Empty } from '../ui/states.js';
import { Search, View } from '../ui/view.js';
import { Adder } from './adder.js';
import { TodoEditor } from './editor.js';
import { TodoRow } from './row.js';
import { useChanges } from './use-changes.js';
import { useEditors } from './use-editors.js';
import { useHandover } from './use-handover.js';
import { useLinkable } from './use-linkable.js';
import { useTodos } from './use-todos.js';

const setSearch = (q: string): void => setQuery({ q, id: undefined });

export function TodosBoard({ server, route: { query }, call }: BoardProps): ReactNode {
  const can = useCan(server);
  const { view, offered, list, todos, total, isPinned, isLinkBroken, onAdded } = useTodos(
    server,
    query,
    call,
  );
  const change = useChanges(server, onAdded);
  const editors = useEditors();
  const handover = useHandover();
  const [parent, setParent] = useState<Todo>();
  const isChoosing =
    editors.all.length > 0 && (can('update_todo', 'parent_id') || can('update_todo', 'blocked_by'));
  // A todo that leaves the view while it is edited stays, with its draft.
  const strays = editors.all.flatMap(({ todo }) => (todos.some(({ id }) => id === todo.id) ? [] : todo));
  strays.sort((a, b) => a.id - b.id);
  const shown = [...strays, ...todos];
  const linkable = useLinkable(server, shown, isChoosing);
  // Nesting would break the order that was asked for.
  const rows = view.filter.sort ? shown.map((todo) => ({ todo, depth: 0 })) : outlineOf(shown);

  function contentOf({ todo, depth }: OutlineRow): ReactNode {
    const { id } = todo;
    const editing = editors.all.find((each) => each.todo.id === id);
    const wantsFocus = editors.lastUsed === id;
    const common = { todo, can, change, wantsFocus };
    return editing ? (
      <TodoEditor
        {...common}
        editing={editing}
        linkable={linkable}
        onEdit={(draft) => editors.edit({ ...editing, draft })}
        onClose={() => editors.close(id)}
      />
    ) : (
      <TodoRow
        {...common}
        depth={depth}
        isDeleted={/^deleted$/i.test(String(view.filter.status)) && !isPinned(id)}
        isLinked={String(id) === query.id}
        titleOf={linkable.titleOf}
        handover={handover.of(todo)}
        onEdit={() => editors.open(todo)}
        onAddSubtask={() => setParent({ ...todo })}
      />
    );
  }

  const { owner, isCutOff } = use(CurrentAccess);
  const hasOthers =
    owner !== undefined &&
    can('list_todos', 'owner') &&
    (Boolean(query.mine) || todos.some((todo) => todo.owner));
  return (
    <View
      title="Todos"
      note={total !== undefined && plural(total, 'todo')}
      toolbar={
        <>
          {!isCutOff && (
            <select
              aria-label="Show"
              className="todo-view"
              value={view.name}
              onChange={({ target }) => setQuery({ view: target.value, id: undefined })}
            >
              {offered.map(({ name, label }) => (
                <option key={name} value={name}>
                  {label}
                </option>
              ))}
            </select>
          )}
          {hasOthers && (
            <label className="line">
              <input
                type="checkbox"
                checked={Boolean(query.mine)}
                onChange={({ target }) => setQuery({ mine: target.checked ? '1' : undefined })}
              />
              Only mine
            </label>
          )}
          {can('search_todos') && <Search label="Search todos" value={query.q ?? ''} onChange={setSearch} />}
        </>
      }
    >
      {can('create_todo') && <Adder can={can} change={change} parent={parent} onParent={setParent} />}
      {isLinkBroken && <p className="notice warning">Todo {query.id} was deleted, or is not one of yours.</p>}
      {handover.notice}
      {handover.dialog}
      <PagedList list={list}>
        {() => (
          <Rows
            key={view.name}
            label="Todos"
            rows={rows}
            keyOf={({ todo }) => todo.id}
            classOf={({ todo }) => (isPinned(todo.id) ? 'highlighted' : undefined)}
            empty={
              <Empty title={query.q ? `${view.empty} for this search` : view.empty}>
                {query.q && view.name !== 'all' && (
                  <a href={hrefOf('todos', [], { ...query, view: 'all' })}>Search all todos</a>
                )}
              </Empty>
            }
          >
            {contentOf}
          </Rows>
        )}
      </PagedList>
    </View>
  );
}
