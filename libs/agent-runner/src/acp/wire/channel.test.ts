import { PassThrough } from 'node:stream';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { openChannel } from './channel.js';
import { LineSplitter, MAX_LINE_BYTES } from './lines.js';
import { messagesIn, repairedResponse } from './messages.js';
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

test('a message is found after any noise', () => {
  const message = { jsonrpc: '2.0', method: 'x', params: { id: 1 } };
  fc.assert(
    fc.property(fc.string(), (noise) => {
      expect(messagesIn(noise + JSON.stringify(message))).toEqual([message]);
    }),
    { seed: 1 },
  );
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
    `${JSON.stringify({ method: 'session/update', params: { update: { text } } })}\n`;
  stdout.write(update('x'.repeat(MAX_LINE_BYTES)));
  await expect.poll(() => listener.onLoss).toHaveBeenCalledOnce();
  stdout.write(update('next'));
  await new Promise(setImmediate);
  expect(listener.onUpdate).not.toHaveBeenCalled();
  release();
  await expect.poll(() => listener.onUpdate.mock.calls).toEqual([[{ text: 'next' }, undefined]]);
});
