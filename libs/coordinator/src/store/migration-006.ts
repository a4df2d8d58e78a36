import { type Kysely, sql } from 'kysely';

const STATEMENTS = [
  'alter table sessions add column unmerged_files integer not null default 0',
  'alter table sessions add column merged_at bigint',
  'alter table sessions add column settled_run_id text',
  'alter table runs add column check_summary text',
  'create index sessions_with_unmerged_work on sessions (seq) where unmerged_files > 0',
  'create index sessions_with_reference on sessions (seq) where reference is not null',
  'create index sessions_by_merge on sessions (merged_at) where merged_at is not null',
];

interface Row {
  seq: number;
  run_id: string;
  worktree: string;
  report: string | null;
}

interface Worktree {
  changed_files?: string[];
  removed?: boolean;
  merged_commit?: string;
  kept_ref?: string;
}

/** It reads twenty at a time, as a report holds a whole answer. When earlier work was merged is not on record. */
async function describeWorktrees(db: Kysely<unknown>): Promise<void> {
  for (let after: number | undefined = -1; after !== undefined;) {
    const { rows }: { rows: Row[] } = await sql<Row>`select sessions.seq, run_id, worktree, report
      from sessions join runs on run_id = last_run_id
      where sessions.seq > ${after} and worktree is not null order by sessions.seq limit 20`.execute(db);
    for (const { seq, run_id, worktree, report } of rows) {
      const { changed_files = [], removed, merged_commit, kept_ref } = JSON.parse(worktree) as Worktree;
      const unmerged = removed || merged_commit ? 0 : changed_files.length;
      const settled = report !== null && (merged_commit ?? kept_ref) ? run_id : null;
      await sql`update sessions set unmerged_files = ${unmerged}, settled_run_id = ${settled}
        where seq = ${seq}`.execute(db);
      const { check } = JSON.parse(report ?? '{}') as { check?: object | null };
      if (!check) continue;
      const summary = JSON.stringify({ ...check, output: undefined, content: undefined });
      await sql`update runs set check_summary = ${summary} where run_id = ${run_id}`.execute(db);
    }
    after = rows.at(-1)?.seq;
  }
}

export const attention = {
  name: '006-attention',
  async up(db: Kysely<unknown>): Promise<void> {
    for (const statement of STATEMENTS) await sql.raw(statement).execute(db);
    await describeWorktrees(db);
  },
};
