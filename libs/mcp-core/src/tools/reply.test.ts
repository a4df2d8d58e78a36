import { AppError, Redactor } from '@quarterdeck/base';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { failed, failedRow, ok } from './outcome.js';
import { jsonBytes, MAX_REPLY_BYTES, pageOf, pageOfText } from './paging.js';
import { toReply } from './reply.js';

const replyOf = (data: Record<string, unknown>) => toReply(ok('Done.', data), new Redactor());

it('renders every fact as text', () => {
  const data = {
    rows: [
      { name: 'a|b', tags: ['x', 'y'] },
      { name: 'c', pid: null },
    ],
    lines: ['one', '', 'two'],
    nested: [{ text: 'x\ny', inner: { deep: true } }],
    empty: [],
  };
  expect(replyOf(data).text.split('\n')).toEqual([
    ...['Done.', 'rows:', 'name | tags | pid', 'a\\|b | x, y | -', 'c | - | -'],
    ...['lines:', 'one', '', 'two'],
    ...['nested:', '- text:', '  x', '  y', '  inner:', '    deep: true', 'empty: none'],
  ]);
});

it.each([
  { text: '語'.repeat(100_000) },
  { rows: Array.from({ length: 9000 }, (_, id) => ({ id, name: 'row' })) },
  Object.fromEntries(Array.from({ length: 9000 }, (_, id) => [`key${id}`, id])),
])('bounds a large reply and says so (%#)', (data) => {
  const { envelope, text } = replyOf(data);
  expect(Math.max(jsonBytes(envelope), Buffer.byteLength(text))).toBeLessThanOrEqual(MAX_REPLY_BYTES);
  expect(envelope).toMatchObject({ status: 'warning', message: expect.stringContaining('were cut') });
});

it('pages any list with nothing lost or repeated', () => {
  const items = fc.array(fc.nat(20_000).map((length) => 'x'.repeat(length)));
  const property = fc.property(items, fc.integer({ min: 1, max: 5 }), (all, limit) => {
    const seen: string[] = [];
    for (let offset: number | undefined = 0; offset !== undefined;) {
      const page = pageOf(all, { offset, limit });
      seen.push(...page.items);
      offset = page.position.next_offset;
    }
    expect(seen).toEqual(all);
  });
  fc.assert(property, { seed: 1 });
});

it('pages any text without splitting a character', () => {
  const property = fc.property(fc.string({ unit: 'binary', maxLength: 200, size: 'max' }), (text) => {
    let seen = '';
    for (let offset: number | undefined = 0; offset !== undefined;) {
      const page = pageOfText(text, offset, 30);
      seen += Buffer.from(page.text).toString();
      offset = page.next_offset;
    }
    expect(seen).toBe(text);
  });
  fc.assert(property, { seed: 1 });
});

it("masks an address's password in an error, also in one target's row", () => {
  const error = new AppError('upstream', 'ftp://me:hunter2@host refused.', { hint: 'Check it.' });
  const { text } = toReply(failed(error, { results: [failedRow('a', error)] }), new Redactor());
  expect(text).toContain('ftp://me:[redacted]@host');
  expect(text).not.toContain('hunter2');
});
