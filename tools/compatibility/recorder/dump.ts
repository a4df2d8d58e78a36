import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import type Sqlite from 'better-sqlite3';
import { withSqlite } from '../src/data/databases.js';
import { HOME, type Installation } from '../src/data/installation.js';
import type { RecordedFiles } from '../src/data/restore.js';
import { filesIn } from '../src/releases.js';

/** The project is made anew, databases are dumped, and nothing reads a log or a free lock. */
const LEFT_OUT = /^project\/|\/\.git$|\.db(-wal|-shm)?$|\.log$|lock(-journal)?$/;

function dumpSqlite(db: Sqlite.Database): string {
  const query = 'select type, name, sql from sqlite_master where sql is not null';
  const objects = db.prepare(query).all() as { type: string; name: string; sql: string }[];
  const rowsOf = (table: string): string[] => {
    const columns = db.prepare('select name from pragma_table_info(?)').pluck().all(table) as string[];
    const values = columns.map((column) => `quote("${column}")`).join(" || ', ' || ");
    const rows = db.prepare(`select ${values} from "${table}"`).pluck().all() as string[];
    return rows.map((row) => `insert into ${table} values (${row})`);
  };
  const tables = objects.filter(({ type, name }) => type === 'table' && name !== 'sqlite_sequence');
  const hasSequences = objects.some(({ name }) => name === 'sqlite_sequence');
  return [
    ...['journal_mode', 'user_version', 'application_id'].map(
      (name) => `pragma ${name} = ${String(db.pragma(name, { simple: true }))}`,
    ),
    'begin',
    ...tables.flatMap(({ name, sql }) => [sql, ...rowsOf(name)]),
    ...(hasSequences ? ['delete from sqlite_sequence', ...rowsOf('sqlite_sequence')] : []),
    // Triggers come after the rows, or they would count each a second time.
    ...objects.filter(({ type }) => type !== 'table').map(({ sql }) => sql),
    'commit;\n',
  ].join(';\n');
}

function dumpPostgres(url: string, name: string): string {
  const flags = ['--inserts', '--no-owner', '--no-privileges', `--schema=quarterdeck_${name}`];
  // Comments name versions, backslash commands are for psql, and older servers refuse some settings.
  return execFileSync('pg_dump', [...flags, url], { encoding: 'utf8' })
    .replace(/^(--( .*)?|\\(un)?restrict .*|SET \w+ = .*;)\n/gm, '')
    .replace(/^\n+|(?<=;\n)\n+/g, '');
}

/** Plain SQL that makes one of the installation's databases again. */
export async function dumpDatabase({ databaseUrl, home }: Installation, name: string): Promise<string> {
  return databaseUrl
    ? dumpPostgres(databaseUrl, name)
    : withSqlite(path.join(home, `${name}.db`), dumpSqlite);
}

export function dumpFiles(installation: Installation): RecordedFiles {
  const { root } = installation;
  const names = filesIn(root).filter((name) => !LEFT_OUT.test(name));
  const files = Object.fromEntries(
    names.map((name) => [name, fs.readFileSync(path.join(root, name), 'utf8')]),
  );
  // A generated token would look like a leaked one. This one has its form.
  files[`${HOME}/token`] = `${'not-a-secret'.padEnd(43, '-')}\n`;
  const [, ...worktrees] = installation
    .git('worktree', 'list', '--porcelain')
    .matchAll(/^worktree (.*)\nHEAD .*\nbranch refs\/heads\/(.*)$/gm);
  return {
    worktrees: Object.fromEntries(
      worktrees.map(([, folder, branch]) => [path.relative(root, folder!), branch!]),
    ),
    files,
  };
}
