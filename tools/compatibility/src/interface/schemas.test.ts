import { describe, expect, test } from 'vitest';
import { meaningOf } from './alternatives.js';
import { inputLosses, resultLosses } from './schemas.js';

const text = { type: 'string' };
const integer = { type: 'integer' };
const object = (properties, required: string[] = []) => ({ type: 'object', properties, required });
const list = (items, more = {}) => ({ type: 'array', items, ...more });
const kind = (name, more = {}) => object({ type: { const: name }, ...more }, ['type']);

describe('an input', () => {
  const NARROWINGS = [
    [object({ a: text }), object({}), 'x.a is gone'],
    [object({ a: text }), object({ a: text }, ['a']), 'x.a is now required'],
    [{ enum: ['a', 'b'] }, { enum: ['a'] }, 'x no longer takes "b"'],
    [text, { type: 'string', enum: ['a'] }, 'x no longer takes string'],
    [{ type: 'number' }, integer, 'x no longer takes number'],
    [{ anyOf: [text, list(text)] }, list(text), 'x no longer takes string'],
    [{ type: ['string', 'null'] }, text, 'x no longer takes null'],
    [{}, text, 'x no longer takes any value'],
    [text, { ...text, maxLength: 9 }, 'x has a lower maximum, 9'],
    [text, { ...text, minLength: 1 }, 'x has a higher minimum, 1'],
    [{ ...integer, minimum: 0 }, { ...integer, exclusiveMinimum: 0 }, 'x has a higher minimum, 1'],
    [{ ...integer, maximum: 100 }, { ...integer, maximum: 99 }, 'x has a lower maximum, 99'],
    [list(text, { maxItems: 5 }), list(text, { maxItems: 4 }), 'x has a lower maximum, 4'],
    [list(object({ a: text })), list(object({})), 'x[].a is gone'],
    [text, { ...text, pattern: '^a' }, 'x has a new pattern, "^a"'],
    [object({}), { ...object({}), additionalProperties: false }, 'x no longer takes other keys'],
    [object({}), { ...object({}), additionalProperties: text }, 'x.* no longer takes any value'],
    [object({}), { ...object({}), propertyNames: { maxLength: 3 } }, 'x keys has a lower maximum, 3'],
    [{ oneOf: [kind('a'), kind('b')] }, { oneOf: [kind('a')] }, 'x.type no longer takes "b"'],
    [{ oneOf: [kind('a'), kind('b', { c: text })] }, { oneOf: [kind('a'), kind('b')] }, 'x.c is gone'],
  ] as const;

  test.each(NARROWINGS)('narrows from %j to %j', (wide, narrow, loss) => {
    expect(inputLosses('x', wide, narrow)).toEqual([loss]);
  });

  test.each(NARROWINGS)('may widen to %j from %j', (wide, narrow) => {
    expect(inputLosses('x', narrow, wide)).toEqual([]);
  });

  test('may not gain a required argument, nor change its default', () => {
    expect(inputLosses('x', object({}), object({ a: text }, ['a']))).toEqual(['x.a is now required']);
    expect(inputLosses('x', { default: 1 }, { default: 2 })).toEqual(['x has the default 2, not 1']);
  });
});

describe('a result', () => {
  test.each([
    [object({ a: text }), object({}), ['x.a is gone']],
    [object({ a: text }, ['a']), object({ a: text }), ['x.a is now optional']],
    [text, { type: ['string', 'null'] }, ['x may now be null']],
    [text, integer, ['x may now be integer', 'x is no longer string']],
    [integer, { type: 'number' }, ['x may now be number', 'x is no longer integer']],
    [text, {}, ['x may now be any value', 'x is no longer string']],
    [{ enum: ['a', 'b'] }, { enum: ['a'] }, ['x is no longer "b"']],
    [list(object({ a: text })), list(object({ b: text })), ['x[].a is gone']],
    [{ anyOf: [object({ a: text }), { type: 'null' }] }, object({}), ['x.a is gone']],
  ])('breaks from %j to %j', (before, now, losses) => {
    expect(resultLosses('x', before, now)).toEqual(losses);
  });

  test.each([
    [object({ a: text }), object({ a: text, b: text }, ['a', 'b'])],
    [{ enum: ['a'] }, { enum: ['a', 'b'] }],
    [{ type: ['number', 'null'] }, integer],
    [{}, object({ a: text })],
  ])('may grow from %j to %j', (before, now) => {
    expect(resultLosses('x', before, now)).toEqual([]);
  });
});

test.each([
  [{ anyOf: [text, { type: 'null' }] }, { ...text, nullable: true }],
  [{ type: ['string', 'null'], enum: ['a', null] }, { oneOf: [{ const: 'a' }, { type: 'null' }] }],
  [integer, { ...integer, minimum: Number.MIN_SAFE_INTEGER, maximum: Number.MAX_SAFE_INTEGER }],
  [object({ a: text, b: text }, ['a']), { allOf: [object({ a: text }, ['a']), object({ b: text })] }],
  [object({ title: text }), { ...object({ title: { $ref: '#/$defs/T' } }), $defs: { T: text }, title: 'X' }],
])('%j and %j mean the same', (first, second) => {
  for (const losses of [inputLosses, resultLosses]) {
    expect(losses('x', meaningOf(first), meaningOf(second))).toEqual([]);
    expect(losses('x', meaningOf(second), meaningOf(first))).toEqual([]);
  }
});

test('a recursive reference ends, and one to nothing is an error', () => {
  const tree = { $ref: '#/$defs/Tree', $defs: { Tree: list({ $ref: '#/$defs/Tree' }) } };
  expect(meaningOf(tree)).toEqual(list({}));
  expect(() => meaningOf({ $ref: '#/nowhere' })).toThrow('points to nothing');
});
