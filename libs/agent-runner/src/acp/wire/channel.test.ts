import { PassThrough } from 'node:stream';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { openChannel } from './channel.js';
import { LineSplitter, MAX_LINE_BYTES } from '../../processes/lines.js';
import { endsInMessage, messagesIn } from './message-finder.js';
import { repairedResponse } from './responses.js';
import * as shapes from './shapes.js';

test('lines are the same wherever the chunks end, and one past the limit spoils no other', () => {
  const line = fc.string({ unit: fc.constantFrom('a', 'é', '⚓'), maxLength: 12 });
  fc.assert(
    fc.property(fc.array(line), fc.integer({ min: 1, max: 40 }), (lines, size) => {
      const seen: (string | null)[] = [];
      const splitter = new LineSplitter(
        { onLine: (each) => seen.push(each), onTooLong: () => seen.push(null) },
        16,
      );
      const bytes = Buffer.from(lines.map((each) => `${each}\n`).join(''));
      for (let at = 0; at < bytes.length; at += size) splitter.push(bytes.subarray(at, at + size));
      expect(seen).toEqual(lines.map((each) => (Buffer.byteLength(each) > 16 ? null : each)));
    }),
    { seed: 1 },
  );
});

test('messages are found between any noise', () => {
  const noise = fc.oneof(
    fc.string(),
    fc.constantFrom('{"level":"info","method":"GET"}', 'sent {n: 1}', '{"id":'),
  );
  const message = fc.string().map((text) => ({ result: { text }, id: 1, jsonrpc: '2.0' }));
  fc.assert(
    fc.property(noise, fc.array(fc.tuple(message, noise), { minLength: 1 }), (first, rest) => {
      const line = first + rest.map(([each, after]) => JSON.stringify(each) + after).join('');
      expect(messagesIn(line)).toEqual(rest.map(([each]) => each));
    }),
    { seed: 1 },
  );
});

test('a line without its line break is never ended in the middle of a message', () => {
  const line = JSON.stringify({
    jsonrpc: '2.0',
    method: 'x',
    params: { input: { jsonrpc: '2.0', id: 1 }, text: '}' },
  });
  const ends = [...line].map((_, at) => endsInMessage(line.slice(0, at + 1)));
  expect([ends.indexOf(true), ends.length]).toEqual([line.length - 1, line.length]);
});

test.each([
  ['indented', `${JSON.stringify({ jsonrpc: '2.0', id: 0, result: { a: [1] } }, null, 2)}\n`],
  ['without a line break', '{"jsonrpc":"2.0","id":0,"result":{"a":[1]}}'],
  ['without an id', '{"jsonrpc":"2.0","result":{"a":[1]}}\n'],
])('a response is read %s', async (_, text) => {
  const stdout = new PassThrough();
  const { readable, writable } = openChannel(new PassThrough(), stdout, { onNoise: vi.fn() });
  await writable.getWriter().write({ jsonrpc: '2.0', id: 0, method: 'x' });
  stdout.write(text);
  expect((await readable.getReader().read()).value).toEqual({ jsonrpc: '2.0', id: 0, result: { a: [1] } });
});

test('no value makes a reader throw', () => {
  const key = fc.constantFrom(
    ...'toolCall options usage content locations configOptions modes cost inputTokens used requestedSchema properties oneOf items'.split(
      ' ',
    ),
  );
  fc.assert(
    fc.property(fc.object({ key, maxDepth: 4 }), (value) => {
      const refusing = Object.entries(shapes).filter(([, shape]) => !shape.safeParse(value).success);
      expect(refusing).toEqual([]);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test.each([
  [
    { id: '4', result: { a: 1 }, error: null },
    { id: 4, result: { a: 1 } },
  ],
  [{ id: 4 }, { id: 4, result: {} }],
  [
    { id: 4, error: { code: '-32000', message: 'Log in' } },
    { id: 4, error: { code: -32000, message: 'Log in' } },
  ],
  [{ error: { reason: 'x' } }, { id: 4, error: { code: -32603, message: '{"reason":"x"}' } }],
  [{ id: 9, result: {} }, undefined],
])('the response %j is read as %j', (response, expected) => {
  expect(repairedResponse(response, new Set([4]))).toEqual(expected && { jsonrpc: '2.0', ...expected });
});

test('an update that is too large is skipped, and reading waits while events pile up', async () => {
  const stdout = new PassThrough();
  let release: () => void;
  const listener = {
    onUpdate: vi.fn(),
    onNoise: vi.fn(),
    onLoss: vi.fn(),
    drained: vi.fn(() => new Promise<void>((resolve) => (release = resolve))),
  };
  openChannel(new PassThrough(), stdout, listener);
  const update = (text: string): string =>
    `${JSON.stringify({ method: 'session/update', params: { update: { sessionUpdate: 'plan', text } } })}\n`;
  stdout.write(update('x'.repeat(MAX_LINE_BYTES)));
  await expect.poll(() => listener.onLoss).toHaveBeenCalledOnce();
  stdout.write(update('next'));
  await new Promise(setImmediate);
  expect(listener.onUpdate).not.toHaveBeenCalled();
  release();
  await expect
    .poll(() => listener.onUpdate.mock.calls)
    .toEqual([[{ sessionUpdate: 'plan', text: 'next' }, undefined]]);
});
