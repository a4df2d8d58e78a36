import { Deadline } from '@quarterdeck/base';
import { expect, test } from 'vitest';
import { completeArguments } from './offered-tools.js';

const tool = { inputSchema: { properties: { timeout_seconds: {} } } };

test.each([
  [undefined, 20],
  [null, 20],
  [0, 0],
  ['5', 5],
  [300, 20],
])('in a turn with 30 s left, a wait of %j becomes %i s', (timeout_seconds, expected) => {
  const turn = { timeZone: 'UTC', deadline: Deadline.in(30_900) };
  expect(completeArguments(tool, { timeout_seconds }, turn)).toEqual({ timeout_seconds: expected });
});
