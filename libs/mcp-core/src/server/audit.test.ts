import { Redactor } from '@quarterdeck/base';
import { expect, it } from 'vitest';
import * as z from 'zod';
import { parseArguments } from '../tools/input.js';
import { auditedArguments } from './audit.js';

it('masks a value whose name says that it is a credential', () => {
  const given = { name: 'web', parameters: [{ db_password: 'abc', apiKey: 123, max_tokens: 5 }] };
  expect(auditedArguments(given, new Redactor())).toEqual({
    name: 'web',
    parameters: [{ db_password: '[redacted]', apiKey: '[redacted]', max_tokens: 5 }],
  });
});

it('refuses, and can still audit, arguments that are nested very deeply', () => {
  const given = JSON.parse(`{"name":${'['.repeat(20_000)}${']'.repeat(20_000)}}`);
  expect(() => parseArguments({ input: z.object({ name: z.string() }) }, given)).toThrow('levels deep');
  expect(JSON.stringify(auditedArguments(given, new Redactor()))).toBe('{"name":[[[[[[["…"]]]]]]]}');
});
