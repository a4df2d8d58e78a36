import { useCallback } from 'react';
import { listRows } from '../../api.js';
import { usePolled } from '../../hooks.js';
import type { Todo } from '../../model/todo.js';

export interface Linkable {
  /** The active todos, by title. */
  choices: Todo[];
  titleOf: (id: number) => string;
}

const MAX_CHOICES = 1000;
/** What `list_todos` takes at once. */
const MAX_IDS = 100;

/** The todos that a link may name. Those beyond `shown` are read only while a row or the editor needs them. */
export function useLinkable(server: string, shown: Todo[], isChoosing: boolean, version: number): Linkable {
  const shownIds = new Set(shown.map(({ id }) => id));
  const linked = shown.flatMap(({ parent_id, blocked_by = [] }) =>
    parent_id ? [parent_id, ...blocked_by] : blocked_by,
  );
  const missing = [...new Set(linked)]
    .filter((id) => !shownIds.has(id))
    .slice(0, MAX_IDS)
    .join();
  const read = useCallback(
    async (signal: AbortSignal): Promise<Todo[]> => {
      const list = async (filter: object, wanted: number): Promise<Todo[]> =>
        (await listRows<Todo>(server, 'list_todos', 'todos', filter, wanted, signal)).rows;
      return [
        ...(isChoosing ? await list({ sort: 'updated_at' }, MAX_CHOICES) : []),
        ...(missing ? await list({ status: 'all', ids: missing.split(',').map(Number) }, MAX_IDS) : []),
      ];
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
