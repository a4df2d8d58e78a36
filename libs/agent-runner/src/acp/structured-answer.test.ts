import { expect, test } from 'vitest';
import { answerReader } from './structured-answer.js';

const read = (text: string): unknown =>
  answerReader({ $schema: 'https://json-schema.org/draft/2020-12/schema', required: ['ok'] })(text);

test.each([
  ' {"ok": true}\n',
  'It is {"ok": true}.',
  'Not {this}.\r\n```json\r\n{"ok": true}\r\n```\r\nBye',
  '```\n{"ok": false}\n```\nOr rather:\n```json\n{"ok": true}\n```',
])('finds the object in %j', (text) => {
  expect(read(text)).toEqual({ data: { ok: true } });
});

test.each([
  ['', 'it holds no JSON object'],
  ['[{"ok": true}]', 'it holds no JSON object'],
  ['{"ok": tru', 'it holds no JSON object'],
  ['{}', "answer must have required property 'ok'"],
])('says what is wrong with %j', (text, problem) => {
  expect(read(text)).toEqual({ problem });
});

test.each(['%s', 'Here: %s.', '```json\n%s\n```'])(
  'takes 100 levels and names the limit for more, in %j',
  (frame) => {
    const nested = (depth: number): string =>
      frame.replace('%s', `${'{"ok":'.repeat(depth)}1${'}'.repeat(depth)}`);
    expect(read(nested(100))).toHaveProperty('data');
    for (const depth of [101, 100_000])
      expect(read(nested(depth))).toEqual({ problem: 'it is nested more than 100 levels deep' });
  },
);
