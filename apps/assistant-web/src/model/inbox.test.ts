import { withLocalTimes } from '@quarterdeck/boards/model';
import { expect, test } from 'vitest';
import { fold, hrefOfItem, wordFor } from './inbox.js';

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
