import { useCallback } from 'react';
import { listRows } from '../../api.js';
import { usePolled } from '../../hooks.js';
import type { Todo } from '../../model/todo.js';

export interface Linkable {
  /** The active todos, by title. */
  choices: Todo[];
  titleOf: (id: number) => string;
}

const MAX_ACTIVE = 1000;
const MAX_COMPLETED = 100;

/** The todos that a link may name. Those beyond `shown` are read only while a row or the editor needs them. */
export function useLinkable(server: string, shown: Todo[], isChoosing: boolean, version: number): Linkable {
  const shownIds = new Set(shown.map(({ id }) => id));
  const missing = shown
    .flatMap(({ parent_id, open_blockers = [] }) =>
      parent_id ? [parent_id, ...open_blockers] : open_blockers,
    )
    .filter((id) => !shownIds.has(id))
    .join();
  const read = useCallback(
    async (signal: AbortSignal): Promise<Todo[]> => {
      if (!isChoosing && !missing) return [];
      const newest = async (status: string, wanted: number): Promise<Todo[]> =>
        (await listRows<Todo>(server, 'list_todos', 'todos', { status, sort: 'updated_at' }, wanted, signal))
          .rows;
      return (await Promise.all([newest('active', MAX_ACTIVE), newest('completed', MAX_COMPLETED)])).flat();
    },
    [server, isChoosing, missing],
  );
  const { value: others = [] } = usePolled(read, 30_000, version);
  const known = new Map([...others, ...shown].map((todo) => [todo.id, todo]));
  return {
    choices: isChoosing
      ? [...known.values()]
          .filter(({ status }) => status === 'active')
          .sort((a, b) => a.title.localeCompare(b.title))
      : [],
    titleOf: (id) => known.get(id)?.title ?? `todo ${id}`,
  };
}
