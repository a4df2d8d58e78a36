// Loaded at the first call: Kysely and the calendar would slow the server's start.
import type { Principal } from '@quarterdeck/auth';
import type { Redactor } from '@quarterdeck/base';
import type { AttentionItem } from '@quarterdeck/mcp-core';
import { Calendar } from '../dates/calendar.js';
import type { Edit } from '../store/edit.js';
import { selectTodos } from '../store/finder.js';
import { lastChangedIds } from '../store/history.js';
import { withOpenLinks } from '../store/links.js';
import type { Store } from '../store/store.js';
import type { Draft, Todo } from '../todo.js';
import { type Changes, changesOf, type Step } from './change.js';
import { createTodos } from './create.js';
import { type Found, findMatching, type Search } from './find.js';
import { moveTodos } from './move.js';
import { overdueItems } from './overdue.js';
import { undoChanges } from './undo.js';
import { type Patch, updateTodos } from './update.js';

/** What the tools can do with the list, as one caller sees it and on the calendar of one call. */
export class TodoList {
  readonly calendar: Calendar;

  constructor(
    private readonly store: Store,
    private readonly caller: Principal,
    zone: string,
    private readonly redactor: Redactor,
  ) {
    this.calendar = new Calendar(zone);
  }

  find(search: Search): Promise<Found> {
    return findMatching(this.store, this.caller, this.calendar, search);
  }

  overdue(): Promise<AttentionItem[]> {
    return overdueItems(this.store, this.caller, this.calendar);
  }

  create(drafts: Draft[]): Promise<Todo[]> {
    return createTodos(this.store, this.caller, this.calendar, drafts);
  }

  update(ids: number[], patch: Patch): Promise<Changes> {
    return this.change((edit) => updateTodos(edit, ids, patch, this.calendar, this.redactor));
  }

  move(ids: number[], to: 'deleted' | 'restored', isDryRun = false): Promise<Changes> {
    return this.change((edit) => moveTodos(edit, ids, to), isDryRun);
  }

  undo(ids: number[], updatedAt: string | undefined, isDryRun: boolean): Promise<Changes> {
    return this.change((edit) => undoChanges(edit, ids, updatedAt), isDryRun);
  }

  lastChangedIds(): Promise<number[]> {
    return lastChangedIds(this.store.db, this.caller);
  }

  private async change(work: (edit: Edit) => Promise<Step[]>, isDryRun = false): Promise<Changes> {
    const edited = await this.store.edit(this.caller, work, isDryRun);
    if (!isDryRun) return changesOf(edited, this.calendar, this.caller);
    // A dry run shows the todos as they still are.
    const { db } = this.store;
    const rows = await withOpenLinks(
      db,
      await selectTodos(
        db,
        this.caller,
        edited.result.map(({ id }) => id),
      ),
    );
    return changesOf(
      { ...edited, row: (id) => rows.find((row) => row.id === id)! },
      this.calendar,
      this.caller,
    );
  }
}
