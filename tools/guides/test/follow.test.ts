import { expect, test } from 'vitest';
import { Comparison } from '../src/comparison.js';
import { follow } from '../src/follow.js';
import { blocksOf, withOutputs } from '../src/steps.js';

const pageOf = (...lines) => ['Prose.', '```console', ...lines, '```', 'More prose.'].join('\n');
const run = (page, instructions) => follow(blocksOf(page).flat(), instructions);
const [A, B, C] = ['a', 'b', 'c'].map((digit) => `ses_${digit.repeat(12)}`);

test('finds a wrong output, and rewrites only that, with the ids of the page', async () => {
  const start = `$ echo ${C} | tee id \\\n  | sed 's/$/ passed/'`;
  const later = [`$ grep -c ${A} id`, '1', '$ seq 3', '…', '3'];
  const page = pageOf(start, `${A} failed`, ...later);
  expect(withOutputs(page, await run(page))).toBe(pageOf(start, `${A} passed`, ...later));
});

test('a command may fail only if the page shows its status', async () => {
  await expect(run(pageOf('$ false'))).rejects.toThrow('`false` exited with 1');
  expect(await run(pageOf('$ false', '$ echo $?', '1'))).toEqual([]);
  expect(await run(pageOf('$ true', '$ echo $?', '1'))).toMatchObject([{ output: '0\n' }]);
});

test('refuses a block that does not begin with a command', () => {
  expect(() => blocksOf(pageOf('todo-mcp list'))).toThrow('must begin with "$ "');
});

test.for([
  ['due Friday 2027-01-08 17:00.', 'due Monday\n2031-11-30 09:00.', true],
  ['1  Jan 8 2027  high', '1  Dec 30      high', true],
  ['Dec 31  The build fa…', 'Jan 1  The build fai…', true],
  ['one\n…\nfour', 'one\ntwo\nthree\nfour', true],
  [`${A} ${B} ${A}`, `${B} ${C} ${B}`, true],
  [`${A} ${A}`, `${B} ${C}`, false],
  [`${A} ${B}`, `${C} ${C}`, false],
  [`commit ${'1a'.repeat(20)}\n1a1a1a1`, `commit ${'2b'.repeat(20)}\n2b2b2b2`, true],
  [`commit ${'1a'.repeat(20)}\n1a1a1a1`, `commit ${'2b'.repeat(20)}\n3c3c3c3`, false],
  ['Merged 1 of 2.', 'Merged 2 of 2.', false],
  ['$12.50', '$12,50', false],
  ['one', 'one\ntwo', false],
  ['…\npassed', 'one\nunpassed', false],
  ['one\n…\nfour', 'four\none', false],
])('%j for the real %j: %s', ([shown, real, matches]) => {
  expect(new Comparison().matches(`${shown}\n`, `${real}\n`)).toBe(matches);
});
