import type { Generated, Kysely } from 'kysely';
import type { Todo } from '../todo.js';

export interface TodoRow extends Pick<
  Todo,
  'id' | 'title' | 'description' | 'due_date' | 'priority' | 'status' | 'created_at' | 'updated_at'
> {
  /** It never changes, and links join only todos that have the same. */
  owner: string;
  /** A JSON list. */
  tags: string | null;
  /** The status, or `deleted`, which leaves the status to come back to. */
  shelf: Todo['status'] | 'deleted';
  title_key: string;
  description_key: string;
  due_order: number;
  priority_order: number;
  /** Marks an imported row, so that a second import skips it. */
  origin: string | null;
  /** Empty rather than null, which the two databases would sort to different ends. */
  completed_at: string;
  /** A `Repeat` in JSON. */
  repeat: string | null;
  /** The todo that completing this one made, so that it is made only once. */
  next_id: number | null;
  parent_id: number | null;
  /** A JSON list. */
  blocked_by: string | null;
  /** 1 while a blocker or a sub-task is active. It is kept with every write, so that `ready` follows an index. */
  is_waiting: number;
}

export interface Schema {
  todos: Omit<TodoRow, 'id'> & { id: Generated<number> };
  todo_tags: { tag: string; todo_id: number; owner: string };
  /** Kept with every write, since counting 100,000 rows would cost more than the page itself. */
  todo_counts: {
    owner: string;
    shelf: TodoRow['shelf'];
    priority: Todo['priority'];
    count: number;
    waiting: number;
  };
  /** Who waits for whom: a todo for its blockers, and a parent for its sub-tasks. */
  todo_links: { waiter_id: number; awaited_id: number; kind: 'blocker' | 'subtask' };
  /** `undo` is an `Undo` in JSON. `owner` is the todo's, and `seq` numbers that owner's changes. */
  todo_changes: {
    id: Generated<number>;
    todo_id: number;
    owner: string;
    seq: number;
    made_at: string;
    undo: string;
  };
}

/** The database, or a transaction on it. */
export type Db = Kysely<Schema>;
