import { expect, test } from 'vitest';
import { portableSchema } from './request.js';

test('a schema keeps its meaning in the words that Gemini knows', () => {
  const schema = {
    $schema: 'any',
    $defs: { id: { type: 'integer', exclusiveMinimum: 0 }, loop: { $ref: '#/$defs/loop' } },
    type: 'object',
    additionalProperties: false,
    required: ['format'],
    properties: {
      format: { type: ['string', 'null'], format: 'uri' },
      ids: {
        anyOf: [{ type: 'null' }, { type: 'array', items: { $ref: '#/$defs/id' } }],
        description: 'Several.',
      },
      extra: { type: 'object', propertyNames: {} },
      kind: { const: 'a' },
      loop: { $ref: '#/$defs/loop' },
    },
  };
  expect(portableSchema(schema)).toEqual({
    type: 'object',
    required: ['format'],
    properties: {
      format: { type: 'string' },
      ids: { type: 'array', items: { type: 'integer' }, description: 'Several.' },
      extra: { type: 'string', description: 'A JSON object.' },
      kind: { type: 'string', enum: ['a'] },
      loop: { type: 'string', description: 'As JSON.' },
    },
  });
});
