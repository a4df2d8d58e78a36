import { expect, test } from 'vitest';
import { describeArguments, filtersOf, rangeOf } from './opening-call.js';
import { failureOf, toError, warningIn } from './reply.js';
import { requestFor } from './todo-views.js';

test("a call's filters are told from its range, however the model wrote them", () => {
  const call = { args: { tags: ['a', 'b'], due_to: '', owner: null, ready: false, offset: '20', limit: 5 } };
  expect(filtersOf(call)).toEqual({ tags: ['a', 'b'], ready: false });
  expect(rangeOf(call)).toEqual({ offset: 20, limit: 5 });
  expect(describeArguments(call)).toBe('tags: a, b · ready: false · offset: 20 · limit: 5');
  expect(describeArguments(undefined)).toBe('');
});

test("a call's filters are the todo view until another is chosen", () => {
  const argsOf = (name) => requestFor(name, '', () => true, { priority: 'high' }).args;
  expect([argsOf(undefined), argsOf('all')]).toEqual([{ priority: 'high' }, { status: 'all' }]);
});

test("a failed reply becomes an error with its code and a person's next step", () => {
  const error = { code: 'authentication', hint: 'Call it with a token.', retryable: false };
  const failure = failureOf({ status: 'error', message: 'Refused.', error }, 'todo-mcp');
  expect(toError(failure)).toMatchObject({
    message: 'Refused.',
    code: 'authentication',
    hint: '`todo-mcp doctor` shows the repair.',
  });
  expect(toError('odd').message).toBe('odd');
  expect(['ok', 'warning'].map((status) => warningIn({ status, message: 'Mind.' }))).toEqual([
    undefined,
    'Mind.',
  ]);
});
