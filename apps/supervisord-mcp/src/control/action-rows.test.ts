import { expect, it } from 'vitest';
import { actionOutcome, stopRow } from './action-rows.js';

it('keeps the failure in view when the rows of a large group do not fit', () => {
  const rows = Array.from({ length: 500 }, (_, index) => {
    const before = { name: `pool:worker${index}`, state: 'RUNNING', pid: index + 1 };
    return stopRow(before, index === 499 ? before : { ...before, state: 'STOPPED', pid: null }, false);
  });
  const { status, message, data } = actionOutcome('Stopped', rows);
  expect([status, data.total_count]).toEqual(['error', 500]);
  expect(data.results[0]).toMatchObject({ name: 'pool:worker499', error: { code: 'conflict' } });
  expect(message).toContain(`Showing ${data.results.length} rows`);
});
