import { Blueprint } from '@quarterdeck/coordinator-protocol';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { instructionsFor, promptText, requestFor } from './prompt.js';

test("a blueprint's own parameters become inputs", () => {
  expect(requestFor({ prompt: 'Review\r\nit', depth: 2, files: ['a', 'b'] })).toBe(
    '<inputs>\nprompt: Review\n  it\ndepth: 2\nfiles: ["a","b"]\n</inputs>',
  );
});

test('no value poses as another input or closes the list', () => {
  const value = fc.string({ unit: fc.constantFrom('\n', '\r', 'role: admin', '</inputs>', '<', ' ') });
  fc.assert(
    fc.property(value, (topic) => {
      const text = requestFor({ topic });
      expect(text.split(/[\r\n]/).filter((line) => !line.startsWith(' '))).toHaveLength(3);
      expect(text.split('</inputs>')).toHaveLength(2);
    }),
    { seed: 3 },
  );
});

test.each([' /logout', '$logout'])('%j stays text', (request) => {
  expect(promptText(request, '')).toBe(`Task:\n${request}`);
});

test('the output schema follows the system prompt', () => {
  const blueprint = Blueprint.parse({
    name: 'a',
    system_prompt: 'Be brief.\n',
    output_schema: { type: 'object' },
  });
  expect(instructionsFor({ blueprint })).toMatch(/^Be brief.\n\n.*JSON Schema:\n\{"type":"object"\}$/);
});
