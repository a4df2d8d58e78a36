import { useList } from '../data/reads.js';
import type { Todo } from '../model/todo.js';

export interface Linkable {
  /** The active todos, by title. */
  choices: Todo[];
  titleOf: (id: number) => string;
}

/** @limit Active todos that the editor offers as parents and blockers, last changed first. */
const MAX_CHOICES = 1000;
const CHOICES_MS = 30_000;
/** What `list_todos` takes at once. */
export const MAX_IDS = 100;

/** The todos that a link may name. Those beyond `shown` are read only while a row or the editor needs them. */
export function useLinkable(server: string, shown: Todo[], isChoosing: boolean): Linkable {
  const shownIds = new Set(shown.map(({ id }) => id));
  const linked = shown.flatMap(({ parent_id, blocked_by = [] }) =>
    parent_id ? [parent_id, ...blocked_by] : blocked_by,
  );
  const ids = [...new Set(linked)].filter((id) => !shownIds.has(id)).slice(0, MAX_IDS);
  const named = useList<Todo>(
    server,
    'list_todos',
    'todos',
    { status: 'all', ids },
    { isEnabled: ids.length > 0, keepsPrevious: true },
  );
  const recent = useList<Todo>(
    server,
    'list_todos',
    'todos',
    { sort: 'updated_at' },
    { isEnabled: isChoosing, atFirst: MAX_CHOICES, everyMs: CHOICES_MS },
  );
  const others = [recent, named].flatMap(({ data }) => data?.rows ?? []);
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
