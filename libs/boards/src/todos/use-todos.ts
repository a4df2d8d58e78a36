import { use, useState } from 'react';
import { CurrentAccess, useCan } from '../data/access.js';
import { type List, useList } from '../data/reads.js';
import { TIME_ZONE } from '../model/format.js';
import { filtersOf, type OpeningCall } from '../model/opening-call.js';
import type { Route } from '../model/route.js';
import { ASKED, requestFor, type TodoRequest } from '../model/todo-views.js';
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

export function useTodos(server: string, query: Route['query'], call?: OpeningCall): Todos {
  const can = useCan(server);
  const access = use(CurrentAccess);
  const search = can('search_todos') ? (query.q ?? '') : '';
  const { view, offered, tool, args, signedArgs } = requestFor(
    query.view,
    search,
    (name) => can('list_todos', name),
    call && filtersOf(call),
  );
  const owner = query.mine && can(tool, 'owner') ? access.owner : undefined;
  // One view's rows must not pass for another's, but they may stay while a search is typed.
  const [answered, setAnswered] = useState(view.name);
  const list = useList<Todo>(
    server,
    tool,
    'todos',
    { owner, time_zone: TIME_ZONE, ...args },
    { keepsPrevious: answered === view.name, call: view.name === ASKED && !search ? call : undefined },
  );
  if (list.data && !list.isPrevious && answered !== view.name) setAnswered(view.name);
  const signedList = useList<Todo>(
    server,
    tool,
    'todos',
    { owner, time_zone: TIME_ZONE, ...signedArgs },
    { isEnabled: signedArgs !== undefined },
  );
  // While it is off, it may have the list's own arguments, and so its answer.
  const signed = signedArgs && signedList.data;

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
