import { AppError, systemCode } from '@quarterdeck/base';
import { type Kysely, PostgresAdapter, PostgresIntrospector, PostgresQueryCompiler, sql } from 'kysely';
import pg from 'pg';
import type { Engine } from '../engine.js';
import type { PostgresTarget } from '../settings.js';
import { PostgresDriver } from './driver.js';
import { isDeadlock, USE_UTF8 } from './errors.js';
import { postgresNotifications } from './notifications.js';
import { Sockets } from './sockets.js';

/** @limit A process's pool of PostgreSQL connections for one database, besides one that listens and one that probes. Further queries wait. */
const MAX_POOLED_CONNECTIONS = 10;
/** @limit One PostgreSQL query, while the server answers others. Then it fails. */
const QUERY_LIMIT_MS = 120_000;

export function postgresEngine(target: PostgresTarget, schema: string): Engine {
  const server = { description: describe(target), setting: target.setting };
  const types = new pg.TypeOverrides();
  types.setTypeParser(pg.types.builtins.INT8, Number);
  types.setTypeParser(pg.types.builtins.NUMERIC, Number);
  const sockets = new Sockets();
  const config: pg.PoolConfig = {
    connectionString: target.url,
    fallback_application_name: schema,
    types,
    stream: () => sockets.create(),
    max: MAX_POOLED_CONNECTIONS,
    idleTimeoutMillis: 60_000,
    connectionTimeoutMillis: 10_000,
    query_timeout: QUERY_LIMIT_MS,
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
  };
  // The timeout frees the row locks of a machine that froze in mid-transaction.
  const sessionSetup = `set search_path = ${pg.escapeIdentifier(schema)};
    set idle_in_transaction_session_timeout = '30s';
    select set_config('synchronous_commit', 'on', false) where current_setting('synchronous_commit') = 'off'`;

  return {
    kind: 'postgres',
    description: server.description,
    dialect: {
      createDriver: () => new PostgresDriver(config, sessionSetup, server, sockets),
      createAdapter: () => new PostgresAdapter(),
      createQueryCompiler: () => new PostgresQueryCompiler(),
      createIntrospector: (db) => new PostgresIntrospector(db),
    },
    async prepare(trx) {
      await sql`select pg_advisory_xact_lock(hashtext(${schema}))`.execute(trx);
      if (target.inheritedHint && (await isAnotherProjects(trx))) {
        throw new AppError(
          'not_configured',
          `${target.setting} names ${server.description}, which holds other tables and none of Quarterdeck's, so it may be another project's. Nothing was changed.`,
          { hint: target.inheritedHint },
        );
      }
      await checkEncoding(trx, server.description);
      // IF NOT EXISTS would demand the right to create even where an administrator has made the schema.
      const { rows } = await sql`select 1 from pg_namespace where nspname = ${schema}`.execute(trx);
      if (rows.length === 0) await sql`create schema ${sql.id(schema)}`.execute(trx);
    },
    ...postgresNotifications(config, schema, server),
    isDeadlock,
  };
}

function describe({ url, setting }: PostgresTarget): string {
  try {
    const { host, port, database = '' } = new pg.Client({ connectionString: url });
    return `PostgreSQL database ${database} at ${host}:${port}`;
  } catch (error) {
    // No cause is kept, as it may quote the password.
    throw new AppError('not_configured', `${setting} cannot be used (${systemCode(error) ?? 'malformed'}).`, {
      hint: 'Write it as postgres://user:password@host:5432/database, percent-encode characters such as # / ? in the password, and check any certificate file that it names.',
    });
  }
}

/** One emoji would make an agent's result unstorable. A database that already holds our data stays usable. */
async function checkEncoding(trx: Kysely<unknown>, description: string): Promise<void> {
  const { rows } = await sql<{ encoding: string }>`
    select encoding from current_setting('server_encoding') encoding
    where encoding not in ('UTF8', 'SQL_ASCII') and to_regclass('schema_migrations') is null`.execute(trx);
  if (!rows[0]) return;
  throw new AppError(
    'not_configured',
    `${description} has the encoding ${rows[0].encoding}, which cannot hold every character. Nothing was changed.`,
    { hint: USE_UTF8 },
  );
}

/** The tables of extensions, such as PostGIS, belong to nobody. */
async function isAnotherProjects(trx: Kysely<unknown>): Promise<boolean> {
  const { rows } = await sql<{ schema: string }>`
    select distinct nspname as schema from pg_class c join pg_namespace n on n.oid = c.relnamespace
    where relkind in ('r', 'p') and nspname !~ '^(pg_|information_schema$)' and not exists (
      select 1 from pg_depend where classid = 'pg_class'::regclass and objid = c.oid and deptype = 'e')`.execute(
    trx,
  );
  return rows.length > 0 && !rows.some(({ schema }) => schema.startsWith('quarterdeck_'));
}
