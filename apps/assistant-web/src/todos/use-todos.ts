import { use, useState } from 'react';
import { TIME_ZONE } from '../api.js';
import { type List, useList } from '../data/reads.js';
import { CurrentStatus, useCan } from '../data/status.js';
import type { Route } from '../model/route.js';
import { requestFor, type TodoRequest } from '../model/todo-views.js';
import { type Todo, withPinned } from '../model/todo.js';
import { MAX_IDS } from './use-linkable.js';

export interface Todos extends Pick<TodoRequest, 'view' | 'offered'> {
  list: List<Todo>;
  /** The list's rows, after those that were just added and the one that the address names. */
  todos: Todo[];
  total?: number;
  isPinned: (id: number) => boolean;
  /** Whether the address names a todo that the server does not give. */
  isLinkBroken: boolean;
  onAdded: (ids: number[]) => void;
}

export function useTodos(server: string, query: Route['query']): Todos {
  const can = useCan(server);
  const { user } = use(CurrentStatus)!;
  const search = can('search_todos') ? (query.q ?? '') : '';
  const { view, offered, tool, args, signedArgs } = requestFor(query.view, search, (name) =>
    can('list_todos', name),
  );
  const owner = query.mine && can(tool, 'owner') ? user.owner : undefined;
  // One view's rows must not pass for another's, but they may stay while a search is typed.
  const [answered, setAnswered] = useState(view.name);
  const list = useList<Todo>(
    server,
    tool,
    'todos',
    { ...args, owner, time_zone: TIME_ZONE },
    { keepsPrevious: answered === view.name },
  );
  if (list.data && !list.isPrevious && answered !== view.name) setAnswered(view.name);
  const signed = useList<Todo>(
    server,
    tool,
    'todos',
    { ...signedArgs, owner, time_zone: TIME_ZONE },
    { isEnabled: signedArgs !== undefined },
  ).data;

  const place = JSON.stringify([view.name, search]);
  const [added, setAdded] = useState({ place, ids: [] as number[] });
  if (added.place !== place) setAdded({ place, ids: [] });
  const linked = /^[1-9]\d{0,14}$/.test(query.id ?? '') ? Number(query.id) : undefined;
  const ids = [...new Set([...added.ids.slice(0, MAX_IDS - 1), ...(linked ? [linked] : [])])];
  const byId = useList<Todo>(
    server,
    'list_todos',
    'todos',
    { status: 'all', ids, time_zone: TIME_ZONE },
    { isEnabled: ids.length > 0 && can('list_todos', 'ids'), keepsPrevious: true },
  );
  const pinned = ids.flatMap(
    (id) =>
      byId.data?.rows.find((todo) => todo.id === id && (id === linked || todo.status === 'active')) ?? [],
  );
  const isPinned = (id?: number): boolean => pinned.some((todo) => todo.id === id);
  return {
    view,
    offered,
    list,
    todos: withPinned([...(list.data?.rows ?? []), ...(signed?.rows ?? [])], pinned),
    total: list.data && list.data.total + (signed?.total ?? 0),
    isPinned,
    isLinkBroken: linked ? Boolean(byId.data) && !byId.isPrevious && !isPinned(linked) : Boolean(query.id),
    onAdded: (fresh) => setAdded((now) => ({ ...now, ids: [...fresh, ...now.ids] })),
  };
}
