// A small project in a real git repository, with its user's unfinished work lying in the checkout.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { cleanEnvironment, temporaryFolder } from '@quarterdeck/testing';

/** The tests need what set-up installs, and set-up needs the ignored `.env`. */
const COMMITTED = {
  '.gitignore': '.env\ndeps/\n*.log\n',
  '.quarterdeck.json': JSON.stringify({ copy: ['.env'], setup: 'sh install.sh', check: 'sh test.sh' }),
  'install.sh': `set -e
. ./.env
mkdir -p deps
echo 'expect() { [ "$($1)" = "$2" ] || { echo "FAIL: $1 gave $($1), not $2"; exit 1; }; }' > deps/expect.sh
`,
  'test.sh': 'set -e\nfor file in deps/expect.sh lib/*.sh tests/*.sh; do . "./$file"; done\n',
  'lib/price.sh': 'price() { echo 10; }\n',
  'tests/price.sh': 'expect price 10\n',
  'banner.txt': 'Welcome\n',
  'notes.md': 'Committed\n',
  'README.md': 'Committed\n',
};

const UNCOMMITTED = {
  'notes.md': 'Staged, and then edited again\n',
  'README.md': 'Not staged\n',
  'lib/idea.txt': 'Untracked\n',
  'debug.log': 'Ignored\n',
  '.env': 'CURRENCY=EUR\n',
};

export function writeFiles(folder: string, files: Record<string, string>, mode?: number): void {
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    fs.writeFileSync(path.join(folder, name), text, { mode });
  }
}

export type Shop = ReturnType<typeof newShop>;

export function newShop(moreFiles: Record<string, string> = {}) {
  const [folder, env] = [temporaryFolder(), cleanEnvironment()];
  const git = (...args: string[]) =>
    execFileSync('git', args, { cwd: folder, env, encoding: 'utf8', stdio: 'pipe' }).trimEnd();
  const lines = (...args: string[]): string[] => git(...args).match(/.+/g) ?? [];
  const read = (file: string) => fs.readFileSync(path.join(folder, file), 'utf8');

  git('init', '--initial-branch=main');
  // No test may reach a remote that is not a folder.
  const config =
    '[user]\nname = Test\nemail = test@example.com\n[protocol]\nallow = never\n[protocol "file"]\nallow = always\n';
  fs.appendFileSync(path.join(folder, '.git/config'), config);
  writeFiles(folder, { ...COMMITTED, ...moreFiles });
  git('add', '.');
  git('commit', '-m', 'Open the shop');
  writeFiles(folder, { 'notes.md': 'Staged\n' });
  git('add', 'notes.md');
  writeFiles(folder, UNCOMMITTED);

  return {
    folder,
    git,
    lines,
    read,
    worktrees: () => git('worktree', 'list', '--porcelain').match(/(?<=^worktree ).*/gm),
    /** It is the same after any number of merges, provided that the checkout has followed its branch. */
    usersWork: () => ({
      status: lines('--no-optional-locks', 'status', '--porcelain', '--branch', '--ignored', '-uall'),
      staged: git('show', ':notes.md'),
      files: Object.keys(UNCOMMITTED).map(read),
      stashes: git('stash', 'list'),
    }),
  };
}

/** The scripted agent's step that makes a file one line of text. */
export const put = (file: string, line: string): string => `sh echo '${line}' > ${file}`;
