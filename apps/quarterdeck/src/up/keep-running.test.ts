import fc from 'fast-check';
import { expect, test } from 'vitest';
import { keepRunning } from './keep-running.js';

/** The hints for a server that ends, and whose next starts work or fail as given. Then it is stopped. */
async function hintsFor(starts, pace) {
  const controller = new AbortController();
  const hints = [];
  const remaining = [...starts];
  const server = (works) => ({
    row: { name: 'todo-mcp', message: 'It did not start.' },
    child: works ? { causeOfEnd: async () => 'It ended.' } : undefined,
    async startAgain() {
      if (remaining.length === 0) controller.abort(new Error('stopped'));
      return server(remaining.shift());
    },
  });
  const watcher = { signal: controller.signal, onDown: (_, { hint }) => hints.push(hint), onUp() {} };
  const end = await keepRunning(server(true), watcher, pace).then(
    () => 'gave up',
    ({ message }) => message,
  );
  return { end, hints };
}

test('each quick end waits longer, until the waits are used up', () =>
  fc.assert(
    fc.asyncProperty(fc.array(fc.boolean(), { maxLength: 5 }), async (starts) => {
      const { end, hints } = await hintsFor(starts, { delaysMs: [1, 2, 3], stableMs: Infinity });
      const all = ['after 0.001 s', 'after 0.002 s', 'after 0.003 s', 'failed 4 times'];
      expect(hints).toEqual(all.slice(0, starts.length + 1).map((words) => expect.stringContaining(words)));
      expect(end).toBe(starts.length < 3 ? 'stopped' : 'gave up');
    }),
    { seed: 1, numRuns: 25 },
  ));

test('a server that ran for long is never given up on', async () => {
  const { end, hints } = await hintsFor(Array(5).fill(true), { delaysMs: [1, 2], stableMs: 0 });
  expect([end, new Set(hints).size, hints.length]).toEqual(['stopped', 1, 6]);
});
