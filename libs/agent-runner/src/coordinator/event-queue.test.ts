import { AppError } from '@quarterdeck/base';
import { EventBatch, EventRequest, type SessionEvent } from '@quarterdeck/coordinator-protocol';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { contextOf } from '../../test/support.js';
import { EventQueue } from './event-queue.js';

const never = new AbortController().signal;
const { logger } = contextOf();
const refusal = (status: number): AppError =>
  new AppError('upstream', 'No.', { hint: '', details: { status } });

/** A queue on a coordinator that stores each key once. `before` may refuse a request or hold it. */
function queueOn(
  before: (events: SessionEvent[], path: string) => unknown = () => undefined,
  signal = never,
) {
  const stored = new Map<unknown, SessionEvent>();
  const sizes: number[] = [];
  const postText = async (path: string, body: string): Promise<void> => {
    const json: unknown = JSON.parse(body);
    const events = path.endsWith('/batch') ? EventBatch.parse(json).events : [EventRequest.parse(json)];
    await before(events, path);
    sizes.push(Buffer.byteLength(body));
    for (const event of events) stored.set(event.event_key, event);
  };
  const queue = new EventQueue({ run_id: 'r', session_id: 's' }, { level: 2, postText }, logger, signal);
  const add = (count: number, text = ''): void => {
    for (let index = 0; index < count; index++)
      queue.add({ event_type: 'post_tool', reason: String(index), tool_output: text });
  };
  return { queue, add, sizes, stored: () => [...stored.values()] };
}

const upTo = (count: number): number[] => Array.from({ length: count }, (_, index) => index);
const numbersOf = (events: SessionEvent[]): number[] => events.map(({ reason }) => Number(reason));

test('a burst of 20,000 events takes 20 requests, and loses none', async () => {
  const { queue, add, sizes, stored } = queueOn();
  add(20_000);
  await queue.sent();
  expect([numbersOf(stored()), sizes.length]).toEqual([upTo(20_000), 20]);
});

test('batches are bounded in bytes, and an event that fits in none is outlined', async () => {
  const { queue, add, sizes, stored } = queueOn();
  add(50, '€'.repeat(40_000));
  queue.add({
    event_type: 'post_tool',
    tool_name: 'Read',
    tool_output: upTo(100).map(() => 'x'.repeat(50_000)),
  });
  await queue.sent();
  expect(Math.max(...sizes)).toBeLessThan(1_100_000);
  expect(stored()).toHaveLength(51);
  expect(stored().at(-1)).toMatchObject({
    tool_name: 'Read',
    tool_output: expect.stringContaining('left out'),
  });
});

test('whichever events are refused, the others are stored in order', async () => {
  const faults = fc.uniqueArray(fc.nat(39), { maxLength: 6 });
  await fc.assert(
    fc.asyncProperty(faults, fc.constantFrom(400, 413, 422), async (bad, status) => {
      const { queue, add, stored } = queueOn((events) => {
        if (numbersOf(events).some((number) => bad.includes(number))) throw refusal(status);
      });
      add(40);
      await queue.sent();
      expect(numbersOf(stored())).toEqual(upTo(40).filter((number) => !bad.includes(number)));
    }),
    { seed: 1, numRuns: 30 },
  );
});

test('a coordinator without the route for batches gets single posts', async () => {
  const { queue, add, stored } = queueOn(
    (_, path) => path.endsWith('/batch') && Promise.reject(refusal(404)),
  );
  add(3);
  await queue.sent();
  expect(numbersOf(stored())).toEqual([0, 1, 2]);
});

test('`drained` holds the agent back while a long queue is sent, unless its turn is over', async () => {
  let release = (): void => undefined;
  const held = new Promise<void>((resolve) => (release = resolve));
  const { queue, add, stored } = queueOn(() => held);
  add(100, 'x'.repeat(50_000));
  const drained = queue.drained(never).then(() => stored().length);
  const turn = new AbortController();
  const interrupted = queue.drained(turn.signal);
  turn.abort();
  await interrupted;
  release();
  expect(await drained).toBeGreaterThanOrEqual(60);
});

test('in an outage the agent works on, and the oldest events give way to a notice', async () => {
  let isDown = true;
  const { queue, add, stored } = queueOn(() => isDown && Promise.reject(refusal(503)));
  add(1);
  add(800, 'x'.repeat(50_000));
  await queue.drained(never);
  expect(stored()).toEqual([]);
  isDown = false;
  await queue.sent();
  const [first, ...kept] = stored();
  const left = Number(/in time: (\d+) events/.exec(JSON.stringify(first))?.[1]);
  expect(numbersOf(kept)).toEqual(upTo(800).slice(left - 1));
  expect(kept.length * 50_000).toBeLessThan(32 * 2 ** 20);
});

test('a runner that gives up waits for no event', async () => {
  const runner = new AbortController();
  const { queue, add, stored } = queueOn(() => (runner.abort(), Promise.reject(refusal(503))), runner.signal);
  add(3000);
  await queue.sent();
  expect(stored()).toEqual([]);
});
