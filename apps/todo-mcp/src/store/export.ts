import type { TodoRow } from './schema.js';
import type { Store } from './store.js';

/** Every todo, deleted ones too. A row holds its own tags and links, so one statement is a whole snapshot. */
export const allRows = ({ db }: Store): Promise<TodoRow[]> =>
  db.selectFrom('todos').selectAll().orderBy('id').execute();
