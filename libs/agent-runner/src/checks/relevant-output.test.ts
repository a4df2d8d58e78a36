import fc from 'fast-check';
import { expect, test } from 'vitest';
import { RelevantOutput } from './relevant-output.js';

function relevant(chunks: string[]): string {
  const output = new RelevantOutput();
  for (const chunk of chunks) output.push(Buffer.from(chunk));
  return output.text((text, maxLength) => text.replaceAll('hunter2', '***').slice(0, maxLength));
}
const passing = (count: number): string => '  ✓ reports an error for a bad file\n'.repeat(count);

test('a failure far from either end is kept, with the summary', () => {
  const text = relevant([
    '> test\n',
    passing(20_000),
    'FAIL cart.test.ts\n  wanted 3, got 2\n',
    passing(20_000),
    '1 of 40001 went wrong\n',
  ]);
  expect(text).toMatch(
    /^> test\n.*\[lines left out: \d+\]\nFAIL cart.test.ts\n {2}wanted 3, got 2\n\[lines left out: \d+\].*went wrong$/s,
  );
});

test('colours, progress bars and secrets go, and a line without end is cut', () => {
  expect(relevant(['10%\r50%\r\x1b[31mdone\x1b[0m\r\n', 'key hunt', 'er2\n', 'x'.repeat(100_000)])).toBe(
    'done\nkey ***\n[a very long line was cut]',
  );
});

test('short output is whole, and any output fits and ends with its last line', () => {
  const line = fc
    .tuple(fc.constantFrom('ok a', 'Error: b', 'c'), fc.nat(300))
    .map(([text, length]) => text + 'x'.repeat(length));
  const property = fc.property(
    fc.array(line, { minLength: 1, maxLength: 900, size: 'max' }),
    fc.nat(20),
    (all, few) => {
      for (const lines of [all, all.slice(0, few + 1)]) {
        const text = relevant([lines.join('\n')]);
        expect([text.length <= 8000, text.split('\n').at(-1)]).toEqual([true, lines.at(-1)]);
        if (lines.join('\n').length < 6000) expect(text).toBe(lines.join('\n'));
      }
    },
  );
  fc.assert(property, { seed: 13, numRuns: 50 });
});
