import { todosOf } from './finder.js';
import type { TodoRow } from './schema.js';
import type { Store } from './store.js';

/**
 * Every todo of one owner or of all, deleted ones too. A row holds its own tags and links, so one statement is a
 * whole snapshot.
 */
export const allRows = ({ db }: Store, owner: string | undefined): Promise<TodoRow[]> =>
  todosOf(db, owner).selectAll().orderBy('id').execute();
