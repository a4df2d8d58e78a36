import { Deadline } from '@quarterdeck/base';
import { expect, it, onTestFinished, vi } from 'vitest';
import { verifyStart } from './verify.js';

/** Verifies a process of this age, whose probe takes 50 s to fail twice and then passes. */
async function triesAt(age) {
  let elapsed = 0;
  const realNow = performance.now.bind(performance);
  vi.spyOn(performance, 'now').mockImplementation(() => realNow() + elapsed * 1000);
  onTestFinished(() => vi.restoreAllMocks());
  const run = vi.fn(
    async () => new Map([['web', { failure: (elapsed += 50) < 150 ? 'HTTP 503' : undefined }]]),
  );
  const daemon = {
    supervisor: {
      getProcesses: async () => [{ name: 'web', state: 'RUNNING', pid: 7, uptimeSeconds: age + elapsed }],
    },
    probes: { assign: async () => new Map([['web', { url: new URL('tcp://127.0.0.1:1') }]]), run },
  };
  await verifyStart(daemon, ['web'], {
    signal: new AbortController().signal,
    deadline: Deadline.in(600_000),
  });
  return run.mock.calls.length;
}

it.each([
  [1, 3],
  [3600, 1],
])('tries the probe of a process that is %i s old %i times', async (age, tries) => {
  expect(await triesAt(age)).toBe(tries);
});
