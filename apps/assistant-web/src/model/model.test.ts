import { expect, test } from 'vitest';
import { formatDuration, formatWhen, webAddress } from './format.js';
import { nextStepAfter, withToolTitles } from './hints.js';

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

test("only a known tool's whole name becomes its title", () => {
  const servers = [{ tool_titles: { get_logs: 'Read logs', list: 'List' } }, {}];
  expect(withToolTitles('See the list in /srv/get_logs.py, not get_logs_now, with get_logs.', servers)).toBe(
    'See the list in /srv/get_logs.py, not get_logs_now, with “Read logs”.',
  );
});
