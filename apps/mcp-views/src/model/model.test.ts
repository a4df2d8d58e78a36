import { expect, test } from 'vitest';
import { ChangeLog } from './change-log.js';
import { replyOf, toolsIn } from './result.js';

test("a result without an envelope is a failure in the client's words", () => {
  const envelope = { status: 'ok', message: 'Done.', data: {} };
  expect(replyOf({ structuredContent: envelope })).toBe(envelope);
  expect(replyOf({ content: [{ type: 'image' }, { type: 'text', text: 'Declined.' }] })).toEqual({
    status: 'error',
    message: 'Declined.',
  });
  expect(replyOf({}).message).toBe('The client passed on no result.');
  expect(toolsIn({})).toBeUndefined();
});

test('the model hears of the last twenty changes, each once and cut short', () => {
  const log = new ChangeLog();
  const add = (id, message = 'Done.') =>
    log.add('update_todo', { id }, { status: 'ok', message, data: {} }).split('\n').slice(1);
  add(0);
  expect(add(0)).toEqual(['- update_todo {"id":0}: ok: Done.']);
  for (let id = 1; id < 20; id++) add(id);
  const lines = add(20, 'x'.repeat(9000));
  expect([lines.length, lines[0]]).toEqual([20, '- update_todo {"id":1}: ok: Done.']);
  expect(lines[19].length).toBeLessThan(600);
});
