import { Deadline } from '@quarterdeck/base';
import { expect, it, onTestFinished, vi } from 'vitest';
import { Probes } from '../probes/probes.js';
import { waitForState } from './for-state.js';

const HOUR_MS = 3_600_000;
const web = (state) => ({ name: 'web', state, times: { start: 1 } });

/** Waits for RUNNING on a daemon that reports these states, while the wall clock steps at the second. */
function waitThrough(states, stepMs) {
  onTestFinished(() => vi.restoreAllMocks());
  let polls = 0;
  const getProcesses = async () => {
    if (polls === 1) vi.spyOn(Date, 'now').mockReturnValue(Date.now() + stepMs);
    return [web(states[polls++] ?? states.at(-1))];
  };
  const call = { signal: new AbortController().signal, deadline: Deadline.in(10_000), progress() {} };
  return waitForState(
    { supervisor: { getProcesses }, probes: new Probes() },
    [web('STOPPING')],
    'RUNNING',
    call,
  );
}

it('sits out a restart when the clock steps forward', async () => {
  expect((await waitThrough(['STOPPED', 'STOPPED', 'RUNNING'], 2 * HOUR_MS)).status).toBe('ok');
});

it('notices a process that stays down when the clock steps back', async () => {
  expect((await waitThrough(['STOPPED'], -HOUR_MS)).error.code).toBe('conflict');
});
