import { OPERATOR } from '@quarterdeck/auth';
import { type Kysely, sql } from 'kysely';

type Kind = 'sqlite' | 'postgres';

const OWNER = `owner text not null default '${OPERATOR}'`;

const TABLES = [
  ...['sessions', 'runs', 'requests', 'jobs'].map((table) => `alter table ${table} add column ${OWNER}`),
  'alter table requests add column answered_by_caller text',
  'alter table runs add column traceparent text',
  'create index sessions_by_owner on sessions (owner, seq)',
  'create index sessions_by_owner_and_status on sessions (owner, status, seq)',
  'create index sessions_by_owner_and_agent on sessions (owner, agent_name, seq)',
  'create index runs_by_owner on runs (owner, seq)',

  `create table deleted_sessions (session_id text primary key, ${OWNER})`,
  // Of the sessions that were deleted earlier, only the roots of surviving trees are still known.
  `insert into deleted_sessions (session_id) select distinct root_id from sessions as member
    where not exists (select 1 from sessions where session_id = member.root_id)`,
];

/** The running totals again, with the owner in their key. */
function counts(kind: Kind): string[] {
  const shard = kind === 'sqlite' ? '0' : 'pg_backend_pid()';
  const add = (rows: string): string =>
    `insert into session_counts ${rows} on conflict (shard, owner, status, agent_name)
     do update set total = session_counts.total + excluded.total;`;
  const one = (row: 'new' | 'old', total: number): string =>
    add(`values (${shard}, ${row}.owner, ${row}.status, coalesce(${row}.agent_name, ''), ${total})`);
  const grouped = (into: string, table: string): string =>
    `select ${into}, owner, status, coalesce(agent_name, ''), count(*) from ${table} group by 2, 3, 4`;
  const triggers = [
    ['count_added', 'insert', kind === 'sqlite' ? one('new', 1) : add(grouped(shard, 'added'))],
    ['count_removed', 'delete', one('old', -1)],
    ['count_changed', 'update of status, agent_name', one('old', -1) + one('new', 1)],
  ];
  return [
    ...(kind === 'sqlite' ? triggers.map(([name]) => `drop trigger ${name}`) : []),
    'drop table session_counts',
    `create table session_counts (
      shard integer not null, owner text not null, status text not null, agent_name text not null,
      total bigint not null, primary key (shard, owner, status, agent_name))`,
    `insert into session_counts ${grouped('0', 'sessions')}`,
    ...triggers.map(([name, event, body]) =>
      kind === 'sqlite'
        ? `create trigger ${name} after ${event} on sessions begin ${body} end`
        : `create or replace function ${name}() returns trigger language plpgsql set search_path from current
           as $$ begin ${body} return null; end $$`,
    ),
  ];
}

export const owners = {
  name: '004-owners',
  async up(db: Kysely<unknown>, kind: Kind): Promise<void> {
    for (const statement of [...TABLES, ...counts(kind)]) await sql.raw(statement).execute(db);
  },
};
