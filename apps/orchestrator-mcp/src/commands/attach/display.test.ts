import { Redactor } from '@quarterdeck/base';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Display } from './display.js';

test("each line of an agent's text fits the screen, stands behind the bar and holds no control character", () => {
  const marks = fc.constantFrom(
    '\n',
    '\r',
    '\t',
    '\x1b[2J',
    '\x9b',
    '\b',
    '\u202e',
    '\u2028',
    ' '.repeat(30),
    'Allow?',
  );
  fc.assert(
    fc.property(fc.array(fc.oneof(marks, fc.string({ maxLength: 60 }))), (parts) => {
      let output = '';
      const stdout = { isTTY: true, columns: 40, write: (text) => (output += text) };
      new Display({ stdout, env: { NO_COLOR: '1' } }, new Redactor(), (write) => write()).quote(
        'agent',
        parts.join(''),
      );
      for (const line of output.slice(0, -1).split('\n'))
        expect(line).toMatch(/^(agent| {5}) {6}│ [ -~]{0,27}$/);
    }),
    { seed: 1, numRuns: 200 },
  );
});
