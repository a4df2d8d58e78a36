import { isRecord, MAX_VALUE_DEPTH } from '@quarterdeck/base';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { limitNesting } from './limit-nesting.js';

const LEFT_OUT = '[left out: nested more than 100 levels deep]';

function limited(text: string, chunkSize: number): Promise<string> {
  const bytes = Buffer.from(text);
  const chunks = new ReadableStream<Uint8Array>({
    start(output) {
      for (let at = 0; at < bytes.length; at += chunkSize) output.enqueue(bytes.subarray(at, at + chunkSize));
      output.close();
    },
  });
  return new Response(chunks.pipeThrough(limitNesting())).text();
}

function pruned(value: unknown, levels = MAX_VALUE_DEPTH): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (levels === 0) return LEFT_OUT;
  if (!isRecord(value)) return (value as unknown[]).map((item) => pruned(item, levels - 1));
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, pruned(item, levels - 1)]));
}

test('only what is too deep is replaced, wherever the chunks end and whatever the strings hold', async () => {
  const text = fc.string({ unit: fc.constantFrom(...'[]{}"\\\né') });
  const message = fc.tuple(text, fc.integer({ min: 95, max: 105 })).map(([filler, depth]) => {
    let value: unknown = filler;
    for (let level = 0; level < depth; level++)
      value = level % 2 ? [value, filler] : { [filler]: value, z: [] };
    return value;
  });
  const lines = (values: unknown[]): string => values.map((value) => `${JSON.stringify(value)}\n`).join('');
  await fc.assert(
    fc.asyncProperty(
      fc.array(message, { maxLength: 3 }),
      fc.integer({ min: 7, max: 900 }),
      async (messages, size) => {
        expect(await limited(lines(messages), size)).toBe(lines(messages.map((each) => pruned(each))));
      },
    ),
    { seed: 3, numRuns: 60 },
  );
});

test('a line that never closes its brackets or its string spoils no other', async () => {
  const output = await limited(`${'['.repeat(1_000_000)}\n"open\n{"ok":true}\n`, 65_536);
  expect(output).toBe(`${'['.repeat(100)}"${LEFT_OUT}"\n"open\n{"ok":true}\n`);
});
