import { expect, it } from 'vitest';
import { parseJsonc } from './jsonc.js';

it('takes comments, trailing commas and no-break spaces, and keeps those inside a text', () => {
  expect(parseJsonc('// Mine\n{\u00a0"a": ["b\u00a0c",], }')).toEqual({ a: ['b\u00a0c'] });
  expect(parseJsonc('// Nothing yet')).toEqual({});
});

it('names the line of a mistake without quoting it, and limits nesting', () => {
  expect(() => parseJsonc('{\n"key": hunter2 }')).toThrow(/^it is not valid JSON \(line 2\)$/);
  expect(() => parseJsonc('['.repeat(100_000))).toThrow('nested more than');
});
