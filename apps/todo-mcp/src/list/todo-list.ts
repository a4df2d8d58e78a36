// Loaded at the first call: Kysely and the calendar would slow the server's start.
import type { Redactor } from '@quarterdeck/base';
import { Calendar } from '../dates/calendar.js';
import { selectTodos } from '../store/finder.js';
import { lastChangedIds } from '../store/history.js';
import { withOpenLinks } from '../store/links.js';
import { toTodo } from '../store/rows.js';
import type { Store } from '../store/store.js';
import type { Draft, Todo } from '../todo.js';
import { type Changes, changesOf } from './change.js';
import { createTodos } from './create.js';
import { type Found, findMatching, type Search } from './find.js';
import { moveTodos } from './move.js';
import { undoChanges } from './undo.js';
import { type Patch, updateTodos } from './update.js';

/** What the tools can do with the list, on the calendar of one call. */
export class TodoList {
  readonly calendar: Calendar;

  constructor(
    readonly store: Store,
    zone: string,
    private readonly redactor: Redactor,
  ) {
    this.calendar = new Calendar(zone);
  }

  find(search: Search): Promise<Found> {
    return findMatching(this.store, this.calendar, search);
  }

  create(drafts: Draft[]): Promise<Todo[]> {
    return createTodos(this.store, this.calendar, drafts);
  }

  async update(ids: number[], patch: Patch): Promise<Changes> {
    return changesOf(
      await this.store.edit((edit) => updateTodos(edit, ids, patch, this.calendar, this.redactor)),
      this.calendar,
    );
  }

  async move(ids: number[], to: 'deleted' | 'restored'): Promise<Changes> {
    return changesOf(await this.store.edit((edit) => moveTodos(edit, ids, to)), this.calendar);
  }

  async undo(ids: number[]): Promise<Changes> {
    return changesOf(await this.store.edit((edit) => undoChanges(edit, ids)), this.calendar);
  }

  /** The todos as they are, each with whether it is deleted. */
  async get(ids: number[]): Promise<{ todo: Todo; isDeleted: boolean }[]> {
    const rows = await withOpenLinks(this.store.db, await selectTodos(this.store.db, ids));
    return rows.map((row) => ({ todo: toTodo(row, this.calendar), isDeleted: row.shelf === 'deleted' }));
  }

  lastChangedIds(): Promise<number[]> {
    return lastChangedIds(this.store.db);
  }
}
