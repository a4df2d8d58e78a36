/** The optional fields are those that another todo server may lack. */
export interface Todo {
  id: number;
  title: string;
  description: string | null;
  due_date: string | null;
  due_local?: string;
  overdue: boolean;
  priority: string;
  tags: string[] | null;
  status: string;
  updated_at: string;
  completed_at?: string | null;
  recurrence?: string | null;
  parent_id?: number | null;
  blocked_by?: number[];
  open_blockers?: number[];
  open_subtasks?: number;
  /** Only on another's todo, which an admin sees. */
  owner?: string;
}

export interface OutlineRow {
  todo: Todo;
  depth: number;
}

/**
 * Puts each sub-task below its parent, if that is listed.
 * A family stands where its first member did, so that an urgent sub-task does not sink with an undated parent.
 */
export function outlineOf(todos: Todo[]): OutlineRow[] {
  const byId = new Map(todos.map((todo) => [todo.id, todo]));
  const children = new Map<Todo | undefined, Set<Todo>>();
  const placed = new Set<Todo>();
  for (const first of byId.values()) {
    for (let todo: Todo | undefined = first; todo && !placed.has(todo);) {
      const parent: Todo | undefined = byId.get(todo.parent_id ?? 0);
      children.set(parent, (children.get(parent) ?? new Set<Todo>()).add(todo));
      placed.add(todo);
      todo = parent;
    }
  }
  const below = (parent: Todo | undefined, depth: number): OutlineRow[] =>
    [...(children.get(parent) ?? [])].flatMap((todo) => [{ todo, depth }, ...below(todo, depth + 1)]);
  return below(undefined, 0);
}

const BULLET = /^(?:[-*•–]|\d+[.)])(?:\s+|$)(?:\[[ xX]\]\s+)?/;

/** One title for each line. A pasted list loses its bullets. */
export function titlesIn(text: string): string[] {
  const lines = text.split('\n').flatMap((line) => line.trim() || []);
  return lines.length > 1 ? lines.flatMap((line) => line.replace(BULLET, '') || []) : lines;
}

/** People type a tag with its sign or without, and the server keeps it as typed. */
export const tagLabel = (tag: string): string => (tag.startsWith('#') ? tag : `#${tag}`);

/** Puts `pinned` first, where they are seen. A sub-task stays with its parent, if that is listed. */
export function withPinned(listed: Todo[], pinned: Todo[]): Todo[] {
  const listedIds = new Set(listed.map(({ id }) => id));
  const isNested = ({ parent_id }: Todo): boolean => listedIds.has(parent_id ?? 0);
  const all = [...pinned.filter((todo) => !isNested(todo)), ...listed, ...pinned.filter(isNested)];
  return [...new Map(all.map((todo) => [todo.id, todo])).values()];
}
