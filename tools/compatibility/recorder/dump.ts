import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { dumpSqlite, withSqlite } from '../src/data/databases.js';
import { HOME, type Installation } from '../src/data/installation.js';
import type { RecordedFiles } from '../src/data/restore.js';
import { filesIn } from '../src/releases.js';

/** The project is made anew, databases are dumped, and nothing reads a log or a free lock. */
const LEFT_OUT = /^project\/|\/\.git$|\.db(-wal|-shm)?$|\.log$|lock(-journal)?$/;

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
