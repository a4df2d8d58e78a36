// Nothing here loads Kysely or a driver, so a server may import it at start.
export type { Database, DatabaseKind, DatabaseOptions, Migration } from './database.js';
export { checkDatabase } from './check.js';
export { isDatabaseUnavailable } from './errors.js';
export { readForeignTable } from './foreign.js';
export { openDatabase } from './open.js';
export { databaseSettings, describeDatabase, mayHoldData } from './settings.js';
export { type Lock, tryLock } from './sqlite/lock.js';
export { loadSqlite, sqlitePackageFor } from './sqlite/native.js';
