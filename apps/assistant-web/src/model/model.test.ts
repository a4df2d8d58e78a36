import fc from 'fast-check';
import { expect, test } from 'vitest';
import { entriesOf, settled, withAnswer, withEvent } from './entries.js';
import { readEvents } from './events.js';
import { formatDuration, formatWhen, webAddress } from './format.js';
import { nextStepAfter, withToolTitles } from './hints.js';

test('events come whole wherever the stream is cut', async () => {
  const texts = fc.array(fc.oneof(fc.string({ unit: 'grapheme' }), fc.constant('\n\n\u2028')));
  const property = fc.asyncProperty(texts, fc.integer({ min: 1, max: 30 }), async (deltas, size) => {
    const bytes = Buffer.from(
      deltas
        .map((delta) => `: waiting\n\nevent: response_delta\ndata: ${JSON.stringify({ delta })}\n\n`)
        .join(''),
    );
    const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, index) =>
      bytes.subarray(index * size, (index + 1) * size),
    );
    const read = [];
    for await (const { data } of readEvents(ReadableStream.from(chunks))) read.push(data.delta);
    expect(read).toEqual(deltas);
  });
  await fc.assert(property, { seed: 1 });
});

test('a turn becomes entries, and its end leaves nothing open', () => {
  const events = [
    ['thinking', {}],
    ['response_delta', { delta: 'On ' }],
    ['response_delta', { delta: 'it.' }],
    ['tool_call', { call_id: 'a', status: 'in_progress' }],
    ['tool_call', { call_id: 'b', status: 'in_progress' }],
    ['tool_call', { call_id: 'a', status: 'completed' }],
    ['approval_required', { approval_id: 'x', actions: [] }],
    ['error', { message: 'Too slow.' }],
    ['done', {}],
  ];
  const entries = events.reduce(
    (all, [event, data]) => withEvent(all, { event, data }),
    entriesOf([{ type: 'error', error: { message: 'Old.' } }]),
  );
  expect(entries.map((entry) => entry.text ?? entry.state ?? entry.call.status)).toEqual([
    'Old.',
    'On it.',
    'completed',
    'failed',
    'lapsed',
    'Too slow.',
  ]);
  expect(withAnswer(entries, 'x', 'approved')[4].state).toBe('approved');
});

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
  ['open', 'nothing was done'],
  ['declined', 'nothing was done'],
  ['approved', 'may have been carried out'],
])('a stopped call whose approval is %s says: %s', (state, words) => {
  const [{ call }] = settled([
    { type: 'tool', call: { call_id: 'a', status: 'in_progress' } },
    { type: 'approval', approval: { actions: [{ call_id: 'a' }] }, state },
  ]);
  expect(call.result).toContain(words);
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
