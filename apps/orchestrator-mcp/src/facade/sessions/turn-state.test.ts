import { Redactor } from '@quarterdeck/base';
import { RunStatus, SessionStatus } from '@quarterdeck/coordinator-protocol';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isUnderWay, turnOf } from './turn-state.js';

test('whatever the session says, only a completed run without an error is a success, and no active run is over', () => {
  const states = fc.tuple(
    fc.constantFrom(...SessionStatus.options),
    fc.constantFrom(...RunStatus.options),
    fc.option(fc.constant('Crash')),
  );
  fc.assert(
    fc.property(states, ([sessionStatus, runStatus, error]) => {
      const { status } = turnOf({ status: sessionStatus }, { status: runStatus, error }, new Redactor());
      if (status === 'finished' || status === 'idle') expect([runStatus, error]).toEqual(['completed', null]);
      if (runStatus !== 'completed')
        expect(isUnderWay(status)).toBe(!['failed', 'stopped'].includes(runStatus));
    }),
    { seed: 1, numRuns: 500 },
  );
});

test.each(['pending', 'claimed', 'running', 'stopping'])('a %s run says what holds it up', (status) => {
  const run = { status, activity: 'Using grep', waiting_reason: 'The disk is full.' };
  expect(turnOf({ status: 'running' }, run, new Redactor()).reason).toBe('The disk is full.');
});
