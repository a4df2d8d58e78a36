import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { combineDiffs } from './diff-files.js';

const combine = (diff, ...rest) => combineDiffs({ diff, branch: 'b' }, ...rest);
const edit = (name, lines = ['-old', '+new']) => {
  const count = (mark) => lines.filter((line) => line.startsWith(mark)).length;
  return `diff --git a/${name} b/${name}\n--- a/${name}\n+++ b/${name}\n@@ -1,${count('-')} +1,${count('+')} @@\n${lines.join('\n')}\n`;
};
const tree = (unified_diff, repo_root = '/home/app') => ({ repo_root, unified_diff });

test("reads git's own diff of awkward files", () => {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'diff-'));
  onTestFinished(() => fs.rmSync(folder, { recursive: true }));
  const env = { PATH: process.env.PATH, HOME: folder, GIT_CONFIG_NOSYSTEM: '1' };
  const git = (...args) => execFileSync('git', args, { cwd: folder, env, encoding: 'utf8' });
  const write = (files) =>
    Object.entries(files).forEach(([name, text]) => fs.writeFileSync(path.join(folder, name), text));
  git('init', '-q');
  write({
    gone: 'x\n',
    'old name': 'a long line\nand another\n',
    'query.sql': '-- note\r\n',
    'run.sh': 'true\n',
  });
  git('add', '.');
  const before = git('write-tree').trim();
  fs.rmSync(path.join(folder, 'gone'));
  fs.renameSync(path.join(folder, 'old name'), path.join(folder, 'new name'));
  fs.chmodSync(path.join(folder, 'run.sh'), 0o755);
  write({ empty: '', 'logo.png': '\0\x01', 'query.sql': '++ x\r\ndiff --git a/x b/x', 'é "q".txt': 'hi\n' });
  git('add', '-A');
  const diff = git('diff', '--cached', '-M', before);
  expect(combine(diff, [])).toEqual({
    diff,
    notes: [],
    files: [
      { path: 'empty', status: 'added', added: 0, removed: 0 },
      { path: 'gone', status: 'deleted', added: 0, removed: 1 },
      { path: 'logo.png', status: 'added', added: null, removed: null },
      { path: 'new name', status: 'renamed', added: 0, removed: 0, old_path: 'old name' },
      { path: 'query.sql', status: 'modified', added: 2, removed: 1 },
      { path: 'run.sh', status: 'modified', added: 0, removed: 0 },
      { path: 'é "q".txt', status: 'added', added: 1, removed: 0 },
    ],
  });
});

test('a file with pushed and uncommitted changes has one row', () => {
  expect(combine(edit('a'), [tree(edit('a', ['+more']))]).files).toEqual([
    { path: 'a', status: 'modified', added: 2, removed: 1, uncommitted: true },
  ]);
});

test.each([
  ['src', ['src/a', 'src/b']],
  ['./src/', ['src/a', 'src/b']],
  ['src/b', ['src/b']],
  ['.', ['src/a', 'src2/c', 'src/b']],
  ['/home/app/src', ['src/a', 'src/b']],
  ['sr', []],
])('the path %s keeps %j', (within, paths) => {
  const { diff, files } = combine(edit('src/a') + edit('src2/c'), [tree(edit('src/b'))], within);
  expect(files.map((file) => file.path)).toEqual(paths);
  expect(diff.match(/(?<=^\+\+\+ b\/).*/gm) ?? []).toEqual(paths);
});

test('files of several repositories are told apart, and a diff that Coder withholds is named', () => {
  const { files, notes } = combine('', [
    tree(edit('a'), '/lib'),
    { ...tree(edit('a')), branch: 'b' },
    tree('Too large.', '/big'),
  ]);
  expect(files.map((file) => file.path)).toEqual(['/lib/a', 'a']);
  expect(notes).toEqual([expect.stringMatching(/big.*Too large/)]);
});

test('whatever the lines hold and wherever the diff is cut, its text is kept and no file is invented', () => {
  const text = fc.oneof(
    fc.constantFrom('-- a/x', '++ b/x', 'diff --git a/x b/x', '@@ -1 +1 @@', '\r'),
    fc.string(),
  );
  const lines = fc.array(
    fc.tuple(fc.constantFrom('+', '-'), text).map((parts) => parts.join('')),
    { minLength: 1 },
  );
  const property = fc.property(fc.array(lines, { maxLength: 4 }), fc.nat(), (contents, cut) => {
    const diff = contents.map((content, index) => edit(`f${index}`, content)).join('');
    expect(combine(diff, []).files).toMatchObject(
      contents.map((content, index) => ({
        path: `f${index}`,
        added: content.filter((line) => line[0] === '+').length,
      })),
    );
    const part = diff.slice(0, cut % (diff.length + 1));
    expect(combine(part, []).diff).toBe(part);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
