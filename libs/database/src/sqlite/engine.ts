import { SqliteAdapter, SqliteIntrospector, SqliteQueryCompiler } from 'kysely';
import type { Engine } from '../engine.js';
import { SqliteConnection } from './connection.js';
import { SqliteDriver } from './driver.js';
import { sqliteNotifications } from './notifications.js';

export async function sqliteEngine(file: string): Promise<Engine> {
  const writer = await SqliteConnection.open(file);
  const reader = await SqliteConnection.open(file).catch((error: unknown) => {
    writer.close();
    throw error;
  });
  return {
    kind: 'sqlite',
    description: `SQLite file ${file}`,
    dialect: {
      createDriver: () => new SqliteDriver(reader, writer),
      createAdapter: () => new SqliteAdapter(),
      createQueryCompiler: () => new SqliteQueryCompiler(),
      createIntrospector: (db) => new SqliteIntrospector(db),
    },
    ...sqliteNotifications(reader),
    isDeadlock: () => false,
  };
}
