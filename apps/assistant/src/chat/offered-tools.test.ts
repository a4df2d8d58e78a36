import { Deadline } from '@quarterdeck/base';
import { expect, test } from 'vitest';
import { completeArguments, secondsToWait, withWait } from './offered-tools.js';

const tool = { inputSchema: { properties: { timeout_seconds: {} } } };

test.each([
  [undefined, 20],
  [null, 20],
  [0, 0],
  ['5', 5],
  [300, 20],
])('in a turn with 30 s left, a wait of %j becomes %i s', (timeout_seconds, expected) => {
  const seconds = secondsToWait(Deadline.in(30_900));
  const shown = completeArguments(tool, { timeout_seconds }, { timeZone: 'UTC', seconds });
  expect('timeout_seconds' in shown).toBe(timeout_seconds !== undefined && timeout_seconds !== null);
  expect(withWait(tool, shown, seconds)).toEqual({ timeout_seconds: expected });
});
