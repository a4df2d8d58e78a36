import fs from 'node:fs';
import { temporaryFolder } from '@quarterdeck/testing';
import { expect, test } from 'vitest';
import { watchProgram } from './program.js';

test('a program is outdated by another build or the loss of its Node, and not by the same build again', () => {
  const folder = temporaryFolder();
  const [program, node] = [`${folder}/program`, `${folder}/node`];
  for (const file of [program, node]) fs.writeFileSync(file, 'first');
  const isOutdated = watchProgram(program, node);
  const after = (change) => (change(), isOutdated());
  expect([
    after(() => fs.rmSync(program)),
    after(() => fs.writeFileSync(program, 'second')),
    after(() => fs.writeFileSync(program, 'first')),
    after(() => fs.rmSync(node)),
  ]).toEqual([false, true, false, true]);
});
