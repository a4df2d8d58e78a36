import path from 'node:path';
import { expect, test } from 'vitest';
import { sh } from '../../test/project.js';
import { git, repositoryWith } from '../../test/support.js';
import { readRef } from './ref-files.js';

test('a ref reads as git has it: loose, packed, moved since, deleted or missing', () => {
  const project = repositoryWith({ a: 'a' });
  sh(
    project,
    `git branch packed; git branch gone; git branch dir/below; git pack-refs --all
    git commit --allow-empty -m Second; git branch dir/loose; git branch -D gone`,
  );
  const [first, second] = git(project, 'rev-parse', 'main~', 'main').split('\n');
  const names = ['main', 'packed', 'dir/below', 'dir/loose', 'gone', 'dir', 'pack', 'main/below'];
  expect(names.map((name) => readRef(path.join(project, '.git'), `refs/heads/${name}`))).toStrictEqual(
    [second, first, first, second, undefined, undefined, undefined, undefined].map((commit) => ({ commit })),
  );
});

test('whatever is unusual is left to git', () => {
  const project = repositoryWith({ a: 'a' });
  const read = (name: string) => readRef(path.join(project, '.git'), `refs/heads/${name}`);
  sh(
    project,
    `git symbolic-ref refs/heads/alias refs/heads/main
    cd .git/refs/heads; ln -s main link; mkfifo pipe; touch empty`,
  );
  for (const name of ['alias', 'link', 'pipe', 'empty', 'main~0', '../heads/main', 'ma.n'])
    expect(read(name), name).toBeUndefined();
  sh(project, 'mkdir .git/reftable');
  expect(read('main')).toBeUndefined();
  expect(readRef(path.join(project, 'gone'), 'refs/heads/main')).toBeUndefined();
});
