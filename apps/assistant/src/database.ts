import { AppError, type Settings, withTimeLimit } from '@quarterdeck/base';
import {
  checkDatabase,
  type Database,
  type DatabaseOptions,
  type Migration,
  openDatabase,
} from '@quarterdeck/database';
import { createMergedSessions } from './delegation/schema.js';
import { createRuleTables } from './rules/schema.js';
import { DATABASE_SETTING } from './settings.js';
import { addLastingTurns, addOwners, createThreads } from './threads/schema.js';

/** @limit The database's answer to `/health`, which then gives 503. */
const PING_MS = 5000;

export const MIGRATIONS: Migration[] = [
  { name: 'create threads', up: createThreads },
  { name: 'add owners', up: addOwners },
  { name: 'add lasting turns', up: addLastingTurns },
  { name: 'create the tables of rules', up: createRuleTables },
  { name: 'create merged sessions', up: createMergedSessions },
];

/** The assistant's one database. It opens at first use, so the boards work without it. */
export class AssistantDatabase {
  private readonly options: DatabaseOptions;
  private opening: Promise<Database<unknown>> | undefined;

  constructor(settings: Settings) {
    this.options = { settings, name: 'assistant', urlSetting: DATABASE_SETTING, migrations: MIGRATIONS };
  }

  /** `Tables` are those that the caller works with. */
  open<Tables>(): Promise<Database<Tables>> {
    this.opening ??= openDatabase(this.options).catch((error: unknown) => {
      this.opening = undefined;
      throw error;
    });
    return this.opening as Promise<Database<Tables>>;
  }

  /** Rejects unless the database answers a question soon. */
  async ping(): Promise<void> {
    const onTimeout = (): AppError =>
      new AppError('timeout', `The database did not answer within ${PING_MS / 1000} s.`, {
        hint: '`quarterdeck-assistant doctor` checks it.',
      });
    // The database's own limit on a ping does not cover opening it.
    await withTimeLimit({ ms: PING_MS, onTimeout }, async () => (await this.open()).ping());
  }

  /** Fails as the first use would, or describes the database. */
  check(): Promise<string> {
    return checkDatabase(this.options);
  }

  async close(): Promise<void> {
    await this.opening?.then((database) => database.close()).catch(() => undefined);
  }
}
