import path from 'node:path';
import { ensureHome } from '@quarterdeck/base';
import type { Database, DatabaseOptions } from './database.js';
import type { Engine } from './engine.js';
import { postgresTarget } from './settings.js';

/** Connects to the database that the settings choose, and brings its schema up to date. */
export async function openDatabase<Schema>(options: DatabaseOptions): Promise<Database<Schema>> {
  const { connect } = await import('./connect.js');
  return connect<Schema>(await loadEngine(options), options.migrations);
}

export async function loadEngine({ settings, name, urlSetting }: DatabaseOptions): Promise<Engine> {
  const target = postgresTarget(settings, urlSetting);
  if (target) {
    const { postgresEngine } = await import('./postgres/engine.js');
    return postgresEngine(target, `quarterdeck_${name}`);
  }
  const { sqliteEngine } = await import('./sqlite/engine.js');
  return sqliteEngine(path.join(ensureHome(settings.home), `${name}.db`));
}
