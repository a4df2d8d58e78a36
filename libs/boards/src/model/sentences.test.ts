import { expect, test } from 'vitest';
import { forPeople } from './sentences.js';

test.each([
  ["Process 'web' is RUNNING, not probed.", "Process 'web' is RUNNING."],
  ['Deleted "Ships, not probed". restore_todo undoes it.', 'Deleted "Ships, not probed".'],
  ['It conflicts: "a.txt". Resume the session to resolve it.', 'It conflicts: "a.txt".'],
])('leaves out advice to a model, and keeps quoted text: %s', (message, shown) => {
  expect(forPeople(message)).toBe(shown);
});
