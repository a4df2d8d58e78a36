import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatAge, formatCost, plural } from './format.js';
import { withLocalTimes } from './format.js';
import { fold, hrefOfItem, wordFor } from './inbox.js';
import { hrefOf, parseRoute } from './route.js';

test('any name and any filter come back from an address', () => {
  const text = fc.oneof(
    fc.string({ unit: 'grapheme', minLength: 1 }),
    fc.constantFrom('a/b?c#d', '100%', '..', 'a+b &c'),
  );
  const property = fc.property(fc.array(text, { maxLength: 2 }), text, (parts, q) => {
    const { hash } = new URL(hrefOf('processes', parts, { q, host: undefined }), 'http://127.0.0.1/');
    expect(parseRoute(hash)).toEqual({ view: 'processes', parts, query: { q } });
  });
  fc.assert(property, { seed: 1 });
});

test('an unknown or broken address still shows something', () => {
  expect(['', '#code=abc', '#/nowhere/1'].map((hash) => parseRoute(hash).view)).toEqual([
    'inbox',
    'inbox',
    'inbox',
  ]);
  expect(parseRoute('#/agents/100%').parts).toEqual(['100%']);
});

test('an item leads to its subject', () => {
  const items = [
    { server: 'orchestrator-mcp', kind: 'session_ready', subject: 'ses_1' },
    { server: 'supervisord-mcp', kind: 'process_down', subject: 'jobs:a', host: 'east' },
    { server: 'todo-mcp', kind: 'todo_overdue', subject: '5' },
    { server: 'another', kind: 'any', subject: 'x' },
  ];
  expect(items.map(hrefOfItem)).toEqual([
    '#/sessions/ses_1/changes',
    '#/processes/jobs%3Aa?host=east',
    '#/todos?id=5',
    undefined,
  ]);
});

test('an item is worded for a person', () => {
  expect(['process_down', 'session_ready'].map(wordFor)).toEqual(['down', 'to review']);
  expect(withLocalTimes('No progress since 2001-06-15T12:00:00.000Z.')).toMatch(
    /since .*Jun.* 2001.*\d:\d\d/,
  );
});

test('many items of one kind are folded, and all are counted', () => {
  const items = [
    ...Array(60).fill({ server: 'todos', kind: 'todo_overdue' }),
    { server: 'sessions', kind: 'session_ready' },
  ];
  const inbox = {
    items,
    sources: [
      { server: 'todos', count: 300 },
      { server: 'sessions', count: 1 },
    ],
  };
  expect(fold(inbox, [])).toEqual({
    items: items.slice(-6),
    rests: [{ server: 'todos', count: 295, canUnfold: true }],
  });
  expect(fold(inbox, ['todos'])).toEqual({
    items,
    rests: [{ server: 'todos', count: 240, canUnfold: false }],
  });
});

test('formats ages, costs and counts', () => {
  expect([-5, 59_999, 60_000, 47 * 36e5, 48 * 36e5].map(formatAge)).toEqual([
    '0 s',
    '59 s',
    '1 min',
    '47 h',
    '2 days',
  ]);
  expect([0, 0.001, 1.5].map(formatCost)).toEqual(['$0.00', '<$0.01', '$1.50']);
  expect([plural(1, 'file'), plural(2000, 'file')]).toEqual(['1 file', '2,000 files']);
});
