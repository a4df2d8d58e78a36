import type { TestPostgres } from '@quarterdeck/testing';
import pg from 'pg';
import { onTestFinished } from 'vitest';

/** Leaves the tables as the migrations made them. As a replica, the session fires no trigger. */
const EMPTY_THE_TABLES = `set session_replication_role = replica;
  do $$ declare name text; begin
    for name in select format('%I.%I', schemaname, tablename) from pg_tables
      where schemaname = 'quarterdeck_orchestrator' and tablename not in ('schema_migrations', 'watch')
    loop execute 'delete from ' || name; end loop;
  end $$;
  select setval(oid, 1, false) from pg_class where relkind = 'S';
  update quarterdeck_orchestrator.watch set since = 0, swept_at = 0`;

/** Lends each test empty databases. One is used again, since creating and migrating it costs more than most tests. */
export function databaseLender(postgres: () => Promise<TestPostgres>): () => Promise<string> {
  const returned: string[] = [];
  return async () => {
    const used = returned.pop();
    if (used) {
      const client = new pg.Client(used);
      await client.connect();
      await client.query(EMPTY_THE_TABLES).finally(() => client.end());
    }
    const url = used ?? (await (await postgres()).createDatabase());
    // A failed test may have left anything behind.
    onTestFinished(({ task }) => void (task.result?.state === 'pass' && returned.push(url)));
    return url;
  };
}
