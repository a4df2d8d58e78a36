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
