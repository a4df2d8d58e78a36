import type { AppError } from '@quarterdeck/base';
import type { Kysely, KyselyPlugin } from 'kysely';
import type { Migration } from './database.js';
import type { Engine } from './engine.js';
import { supersededError } from './migrate.js';

/** Fails every query once a newer process has migrated the database, since this one would misread it. */
export class SchemaGuard implements KyselyPlugin {
  private refusal: AppError | undefined;

  constructor(
    private readonly engine: Engine,
    private readonly migrations: readonly Migration[],
  ) {}

  async readSchema(db: Kysely<unknown>): Promise<void> {
    const refusal = await supersededError(db, this.engine, this.migrations);
    this.refusal ??= refusal;
  }

  throwIfSuperseded(): void {
    if (this.refusal) throw this.refusal;
  }

  transformQuery: KyselyPlugin['transformQuery'] = ({ node }) => {
    this.throwIfSuperseded();
    return node;
  };

  transformResult: KyselyPlugin['transformResult'] = ({ result }) => Promise.resolve(result);
}
