import path from 'node:path';
import type { Release } from '../releases.js';
import { queryPostgres, withSqlite } from './databases.js';
import { DATABASES, Installation } from './installation.js';

/** The contents of a release's `<engine>/files.json`. */
export interface RecordedFiles {
  /** The branch of each worktree, by its path below the root. */
  worktrees: Record<string, string>;
  files: Record<string, string>;
}

/** A new copy of what the release left behind: on the empty PostgreSQL database, or without one on SQLite. */
export async function restore(release: Release, databaseUrl?: string): Promise<Installation> {
  const installation = new Installation(databaseUrl);
  const engine = databaseUrl ? 'postgres' : 'sqlite';
  const { worktrees, files } = release.json<RecordedFiles>(`${engine}/files.json`);
  for (const [folder, branch] of Object.entries(worktrees))
    installation.git('worktree', 'add', '-b', branch, path.join(installation.root, folder));
  installation.write(files);
  for (const name of DATABASES) {
    const dump = installation.fill(release.text(`${engine}/${name}.sql`));
    if (databaseUrl) await queryPostgres(databaseUrl, dump);
    else await withSqlite(path.join(installation.home, `${name}.db`), (db) => db.exec(dump));
  }
  return installation;
}
