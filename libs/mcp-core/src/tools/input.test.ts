import { isAppError } from '@quarterdeck/base';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import * as z from 'zod';
import { parseArguments } from './input.js';

const tool = {
  input: z.object({
    count: z.int().optional(),
    on: z.boolean().optional(),
    name: z.string().optional(),
    due: z.string().nullable().optional(),
    level: z.enum(['low', 'HIGH']).optional(),
    ids: z.array(z.int()).optional(),
    names: z.union([z.string(), z.array(z.string())]).optional(),
    owner: z.object({ id: z.int() }).optional(),
    note: z.string().min(0).optional(),
    tags: z.array(z.string()).optional(),
    free: z.record(z.string(), z.unknown()).optional(),
  }),
};

it.each([
  [
    { count: ' 5', on: 'FALSE' },
    { count: 5, on: false },
  ],
  [{ count: null, due: null }, { due: null }],
  [{ name: 7 }, { name: '7' }],
  [
    { name: '[1]', due: 'null' },
    { name: '[1]', due: 'null' },
  ],
  [{ level: 'high' }, { level: 'HIGH' }],
  [{ ids: '["1", 2]' }, { ids: [1, 2] }],
  [{ ids: '3' }, { ids: [3] }],
  [{ names: '["a"]' }, { names: ['a'] }],
  [{ names: '[a-z]*' }, { names: '[a-z]*' }],
  [{ owner: '{"id":"1"}' }, { owner: { id: 1 } }],
  [{ free: '{"n":"5","deep":{"x":null}}' }, { free: { n: '5', deep: { x: null } } }],
  [
    { count: '', name: '', level: '', tags: '', note: '', free: { a: '' } },
    { note: '', free: { a: '' } },
  ],
  [
    { tags: 'money, home', ids: '1,2' },
    { tags: ['money', 'home'], ids: [1, 2] },
  ],
  [{ tags: ['a,b'] }, { tags: ['a,b'] }],
  [{ tags: '["a,b"]' }, { tags: ['a,b'] }],
  [undefined, {}],
])('reads %j', (given, expected) => {
  expect(parseArguments(tool, given)).toEqual(expected);
});

it.each([
  [{ cuont: 1 }, /Unknown argument "cuont".*Did you mean count\? Accepted: count, on/],
  [{ owner: { id: 1, di: 2 } }, /"owner.di"/],
  [{ constructor: 1 }, /"constructor"/],
  [{ add_tags: 1 }, /"add_tags". Accepted: count/],
  [{ free: `{"a":${'['.repeat(150)}${']'.repeat(150)}}` }, /more than 100 levels/],
  [{ tags: '['.repeat(5000) + ']'.repeat(5000) }, /levels deep/],
  [{ ids: Array(10_001).fill(1) }, /ids has more than 10000 items/],
  [{ count: 'x' }, /count: .*expected number/],
  [{ on: 'maybe' }, /on: .*expected boolean/],
  [{ owner: {} }, /owner.id: required/],
  [{ level: 'mid' }, /"low"\|"HIGH"/],
])('refuses %j', (given, explanation) => {
  expect(() => parseArguments(tool, given)).toThrow(
    expect.toSatisfy(
      (error) => error.code === 'invalid_input' && explanation.test(`${error.message} ${error.hint}`),
    ),
  );
});

it('either refuses any JSON or reads it to a fixed point', () => {
  const given = fc.dictionary(
    fc.constantFrom(...Object.keys(tool.input.shape)),
    fc.oneof(fc.jsonValue(), fc.json()),
    { maxKeys: 2 },
  );
  const property = fc.property(given, (args) => {
    let parsed;
    try {
      parsed = parseArguments(tool, args);
    } catch (error) {
      return isAppError(error, 'invalid_input');
    }
    expect(parseArguments(tool, parsed)).toEqual(parsed);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
