import type { Principal } from '@quarterdeck/auth';
import { AppError } from '@quarterdeck/base';
import { refuseCycles } from './cycles.js';
import { selectTodos } from './finder.js';
import { isEmpty, recordChanges, type Undo } from './history.js';
import { hasNewLinks, withOpenLinks } from './links.js';
import { reindex } from './reindex.js';
import { blockersOf, type Fields, type FullRow, newRow, type RowChange } from './rows.js';
import type { Db, TodoRow } from './schema.js';

/** How the list stands after an edit. */
export interface Edited {
  /** The present form of a todo that the edit read, added or saved. */
  row: (id: number) => FullRow;
  /** Other todos that had been waiting, and are ready now. */
  nowReady: TodoRow[];
}

/** The writes of one transaction, on the todos that its caller may see. `finish` brings the indexes and the history in line with them. */
export class Edit {
  readonly now = new Date().toISOString();
  private readonly changes = new Map<number, RowChange>();
  /** By owner, then by id. */
  private readonly undos = new Map<string, Map<number, Undo>>();

  constructor(
    readonly trx: Db,
    private readonly caller: Principal,
  ) {}

  async get(ids: number[]): Promise<TodoRow[]> {
    const rows = await selectTodos(this.trx, this.caller, ids);
    for (const row of rows) this.track(row.id, row, row);
    return rows;
  }

  async add(todos: (Fields & Pick<TodoRow, 'owner'>)[]): Promise<TodoRow[]> {
    const values = todos.map((fields) =>
      newRow(fields, { owner: fields.owner, created_at: this.now, updated_at: this.now }),
    );
    const rows = await this.trx.insertInto('todos').values(values).returningAll().execute();
    for (const row of rows) this.track(row.id, undefined, row);
    return rows.sort((a, b) => a.id - b.id);
  }

  /** Gives the old values of the columns that it changed. */
  async save(row: TodoRow, columns: Partial<TodoRow>): Promise<Partial<TodoRow>> {
    const values = { ...columns, updated_at: this.now };
    await this.trx.updateTable('todos').set(values).where('id', '=', row.id).execute();
    this.track(row.id, row, { ...row, ...values });
    const names = (Object.keys(columns) as (keyof TodoRow)[]).filter((name) => columns[name] !== row[name]);
    return Object.fromEntries(names.map((name) => [name, row[name]]));
  }

  /** Removes a row for good, with its history. */
  async remove(row: TodoRow): Promise<void> {
    await this.trx.deleteFrom('todo_tags').where('todo_id', '=', row.id).execute();
    await this.trx.deleteFrom('todo_changes').where('todo_id', '=', row.id).execute();
    await this.trx.deleteFrom('todos').where('id', '=', row.id).execute();
    this.track(row.id, row, undefined);
  }

  remember({ id, owner }: TodoRow, undo: Undo): void {
    this.undos.set(owner, (this.undos.get(owner) ?? new Map<number, Undo>()).set(id, undo));
  }

  /**
   * Refuses a new link to a todo that is missing, deleted or another owner's. One that the row has already may
   * stay. It gives the todo's owner, which for a new one is its parent's, or else the caller.
   */
  async checkLinks({ parent_id, blocked_by = [] }: Partial<Fields>, row?: TodoRow): Promise<string> {
    const kept = row ? blockersOf(row) : [];
    const ids = blocked_by.filter((id) => !kept.includes(id));
    if (parent_id && parent_id !== row?.parent_id) ids.push(parent_id);
    const linked = ids.length > 0 ? await selectTodos(this.trx, this.caller, ids) : [];
    linked.forEach(refuseDeleted);
    const { owner } = row ?? linked.find(({ id }) => id === parent_id) ?? this.caller;
    const foreign = linked.find((other) => other.owner !== owner);
    if (!foreign) return owner;
    throw new AppError(
      'conflict',
      `A link joins only todos of one owner: todo ${foreign.id} belongs to ${foreign.owner}, and ${row ? `todo ${row.id}` : 'the new todo'} to ${owner}. Nothing was changed.`,
      { hint: `Leave this link out, or choose a todo of ${owner}.` },
    );
  }

  async finish(): Promise<Edited> {
    const changes = [...this.changes.values()];
    const turned = await reindex(this.trx, changes);
    await refuseCycles(
      this.trx,
      changes.filter(hasNewLinks).flatMap(({ after }) => after?.id ?? []),
    );
    // A call that changed nothing stays out of the history. One that changed any of its todos counts for all
    // of them, so that undoing it with the same ids reaches no earlier change.
    if ([...this.undos.values()].some((undos) => ![...undos.values()].every(isEmpty)))
      for (const [owner, undos] of this.undos) await recordChanges(this.trx, owner, undos, this.now);
    const saved = changes.flatMap(({ after }) =>
      after ? (turned.find(({ id }) => id === after.id) ?? after) : [],
    );
    const rows = await withOpenLinks(this.trx, saved);
    return {
      row: (id) => rows.find((row) => row.id === id)!,
      nowReady: turned.filter(
        ({ id, shelf, is_waiting }) => shelf === 'active' && !is_waiting && !this.changes.has(id),
      ),
    };
  }

  private track(id: number, before: TodoRow | undefined, after: TodoRow | undefined): void {
    this.changes.set(id, { before, ...this.changes.get(id), after });
  }
}

export function refuseDeleted({ id, shelf }: TodoRow): void {
  if (shelf !== 'deleted') return;
  throw new AppError('not_found', `Todo ${id} is deleted. Nothing was changed.`, {
    hint: `Call restore_todo for '${id}' first, to bring it back.`,
  });
}
