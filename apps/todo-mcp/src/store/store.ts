import type { Principal } from '@quarterdeck/auth';
import type { Settings } from '@quarterdeck/base';
import { type Database, type DatabaseKind, type DatabaseOptions, openDatabase } from '@quarterdeck/database';
import { sql } from 'kysely';
import { URL_SETTING } from '../settings.js';
import { Edit, type Edited } from './edit.js';
import { MIGRATIONS } from './migrations.js';
import type { Db, Schema } from './schema.js';

export const databaseOptions = (settings: Settings): DatabaseOptions => ({
  settings,
  name: 'todo',
  urlSetting: URL_SETTING,
  migrations: MIGRATIONS,
});

const ROLL_BACK = new Error('This was only a dry run.');

export class Store {
  /** For reads. */
  readonly db: Db;
  readonly kind: DatabaseKind;

  private constructor(private readonly database: Database<Schema>) {
    ({ db: this.db, kind: this.kind } = database);
  }

  static async open(settings: Settings): Promise<Store> {
    return new Store(await openDatabase<Schema>(databaseOptions(settings)));
  }

  /**
   * One transaction. Writers take turns on PostgreSQL as they do on SQLite, since two that lock only their
   * own rows could each add half of a cycle.
   */
  write<T>(work: (trx: Db) => Promise<T>): Promise<T> {
    return this.database.write(async (trx) => {
      if (this.kind === 'postgres')
        await this.database.sendAhead(
          trx,
          sql`select pg_advisory_xact_lock(hashtext('quarterdeck_todo writes'))`.compile(trx),
        );
      return work(trx);
    });
  }

  /** Changes todos, all or none: a throw leaves every one as it was. So does a dry run. */
  async edit<T>(
    caller: Principal,
    work: (edit: Edit) => Promise<T>,
    isDryRun = false,
  ): Promise<Edited & { result: T }> {
    let edited: Edited & { result: T };
    await this.write(async (trx) => {
      const edit = new Edit(trx, caller);
      const result = await work(edit);
      edited = { ...(await edit.finish()), result };
      if (isDryRun) throw ROLL_BACK;
    }).catch((error: unknown) => {
      if (error !== ROLL_BACK) throw error;
    });
    return edited!;
  }

  close(): Promise<void> {
    return this.database.close();
  }
}
