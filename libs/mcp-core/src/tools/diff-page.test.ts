import { Redactor, stripTerminalEscapes } from '@quarterdeck/base';
import { jsonBytes } from './paging.js';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { pageOfDiff, withEscapesSpelledOut } from './diff-page.js';

const SECRET = 'Zq9-configured-secret';

test('pages fit, survive a reply unchanged, and join to the whole diff, wherever the runner cuts', () => {
  const redactor = new Redactor();
  redactor.add(SECRET);
  const pieces = fc.constantFrom(
    'a',
    '+line',
    '\n',
    '\r\n',
    '\r',
    '語',
    '😀',
    '"',
    '\x1b[2J',
    '\x7f',
    '\t',
    SECRET,
  );
  const diffs = fc.array(pieces, { maxLength: 300, size: 'max' }).map((all) => all.join(''));
  const sizes = fc.integer({ min: 150, max: 400 });
  const property = fc.property(diffs, sizes, sizes, (diff, partLength, maxBytes) => {
    let joined = '';
    for (let offset = 0; offset < diff.length;) {
      const isLast = offset + partLength >= diff.length;
      const { text, length } = pageOfDiff(
        diff.slice(offset, offset + partLength),
        isLast,
        maxBytes,
        redactor,
      );
      expect(length).toBeGreaterThan(0);
      expect(jsonBytes(text)).toBeLessThanOrEqual(maxBytes);
      joined += stripTerminalEscapes(Buffer.from(text).toString());
      offset += length;
    }
    expect(joined).toBe(withEscapesSpelledOut(diff).replaceAll(SECRET, '[redacted]'));
  });
  fc.assert(property, { seed: 13, numRuns: 300 });
});
