import { expect, test } from 'vitest';
import { formatDuration, formatWhen, webAddress } from './format.js';
import { nextStepAfter, splitAtCode, withoutToolAdvice } from './hints.js';

test('formats durations, dates and links', () => {
  expect([40, 59_600, 3_720_000, 2e8].map(formatDuration)).toEqual([
    '40 ms',
    '1 min 0 s',
    '1 h 2 min',
    '2 days',
  ]);
  expect(formatWhen('2001-01-05', 'en')).toBe('Fri, Jan 5, 2001');
  expect(['https://example.com', 'javascript:void 0'].map(webAddress)).toEqual([
    'https://example.com',
    undefined,
  ]);
});

test.each([
  ['invalid_input', false, 'The hint.'],
  ['timeout', true, 'Try again. If it lasts, run `todo-mcp doctor`.'],
  ['limit_exceeded', true, 'Try again in a moment.'],
  ['authentication', false, '`todo-mcp doctor` shows the repair.'],
  ['timeout', false, 'The hint.'],
  ['unavailable', true, 'The hint.'],
  ['not_configured', false, 'The hint.'],
])('after %s (retryable: %s) a person is told: %s', (code, retryable, step) => {
  expect(nextStepAfter({ code, retryable, hint: 'The hint.' }, 'todo-mcp')).toBe(step);
});

test.each(['Pass remove_tags to drop some.', 'Accepted: id, ids.', 'Correct the call.'])(
  'a person is spared the hint: %s',
  (hint) => {
    expect(nextStepAfter({ code: 'invalid_input', hint }, 'todo-mcp')).toBe('Correct it and try again.');
  },
);

const TOOLS = ['get_logs', 'apply_config', 'stop_process'];

test("a known tool's whole name and what is in backticks are code, and no word changes", () => {
  expect(
    splitAtCode('Not /srv/get_logs.py or get_logs_now, but get_logs. Run `a b`; a ` stays.', TOOLS),
  ).toEqual(['Not /srv/get_logs.py or get_logs_now, but ', 'get_logs', '. Run ', 'a b', '; a ` stays.']);
});

test.each([
  ['Fix the cause (get_logs has more output), then call apply_config if it changed.', 'Fix the cause.'],
  ['It loops. A restart will not help; stop_process ends it.', 'It loops. A restart will not help.'],
  ['It waits. get_logs shows why.', 'It waits.'],
  ['Set max_size (in bytes), then wait.', 'Set max_size (in bytes), then wait.'],
])('advice is cut before the tool that it names: %s', (advice, shown) => {
  expect(withoutToolAdvice(advice, TOOLS)).toBe(shown);
});
