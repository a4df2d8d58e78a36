import { expect, test } from 'vitest';
import { acpTurn } from '../../test/acp-turn.js';

test('the model is set first, so that its efforts are on offer', async () => {
  const { text } = await acpTurn('inspect', { run: { model: 'Large', effort: 'high' } });
  expect(JSON.parse(text)).toMatchObject({ model: 'large', effort: 'high', mode: 'default' });
});

test.each([
  [{ model: 'huge' }, 'has no model "huge". It offers: small, large.'],
  [{ model: 'large', effort: 'max' }, 'has no effort "max". It offers: low, high.'],
  [{ effort: 'low' }, 'has no effort "low". It offers: none.'],
])('%j is refused before the task is given', async (run, cause) => {
  const { error, undelivered, boundId } = await acpTurn('Hello', { run });
  expect([error, undelivered, boundId]).toEqual([expect.stringContaining(cause), true, undefined]);
});
