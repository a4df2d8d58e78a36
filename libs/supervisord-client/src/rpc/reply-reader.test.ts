import { Readable } from 'node:stream';
import { isAppError } from '@quarterdeck/base';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import Deserializer from 'xmlrpc/lib/deserializer.js';
import serializer from 'xmlrpc/lib/serializer.js';
import { readReply } from './reply-reader.js';

const text = fc
  .oneof(fc.string(), fc.string({ unit: fc.constantFrom('<', '&amp;', '>', '日', '🚀', '\n', ' ', 'a') }))
  .filter((value) => !value.includes(']]>'));
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    text,
    fc.integer(),
    fc.integer().map((whole) => whole + 0.5),
    fc.constantFrom(true, false, null),
    fc.array(tie('value'), { maxLength: 4 }),
    fc.dictionary(fc.stringMatching(/^[a-z]{1,8}$/), tie('value'), { maxKeys: 4 }),
  ),
}));
const replies = value.map((result) => serializer.serializeMethodResponse(result));
const wrap = (inner) =>
  `<methodResponse><params><param><value>${inner}</value></param></params></methodResponse>`;

it("reads what xmlrpc's reader reads", async () => {
  await fc.assert(
    fc.asyncProperty(replies, async (xml) => {
      const expected = await new Promise((resolve, reject) =>
        new Deserializer().deserializeMethodResponse(Readable.from([xml]), (error, result) =>
          error ? reject(error) : resolve(result),
        ),
      );
      expect(readReply(xml)).toEqual(expected);
    }),
    { seed: 1, numRuns: 300 },
  );
});

it('gives a value or a clear error for a damaged reply', () => {
  fc.assert(
    fc.property(replies, fc.nat(), fc.nat(30), text, (xml, at, length, noise) => {
      const cut = at % xml.length;
      try {
        expect(readReply(xml.slice(0, cut) + noise + xml.slice(cut + length))).toBeDefined();
      } catch (error) {
        expect(isAppError(error, 'upstream')).toBe(true);
      }
    }),
    { seed: 2, numRuns: 1000 },
  );
});

it('keeps control bytes, and unescapes once', () => {
  expect(readReply(wrap('<string>\x1b\0\r &amp;lt; &#65;&#x42;</string>'))).toBe('\x1b\0\r &lt; AB');
});

it('refuses a web page and endless nesting', () => {
  expect(() => readReply('<html><title>Hi</title></html>')).toThrow(/not one of supervisord's/);
  expect(() => readReply(wrap('<array><data><value>'.repeat(50_000)))).toThrow(/not one of supervisord's/);
  for (const level of ['<array><data><value>', '<struct><member><name>a</name><value>']) {
    expect(() => readReply(wrap(level.repeat(50_000)))).toThrow(
      expect.objectContaining({ code: 'upstream', message: expect.stringContaining('more than 64 levels') }),
    );
  }
});

it.each([
  [1, 'not_configured'],
  [6, 'unavailable'],
  [10, 'not_found'],
  [21, 'upstream'],
  [30, 'upstream'],
])('throws fault %i as %s', (faultCode, code) => {
  expect(() => readReply(serializer.serializeFault({ faultCode, faultString: 'X: y' }))).toThrow(
    expect.objectContaining({ faultCode, code }),
  );
});
