import { expect, it } from 'vitest';
import type { Figure } from './harness.js';
import { meetsTargets, sectionOf, withSection } from './report.js';

const figure = (value: number): Figure => ({ name: 'Dispatch', unit: 'ms', value, baseline: 2, target: 4 });

it.each([
  [8, true, '| Dispatch | 8.00 ms | 2.00 ms | 4.00 | ≤ 4 | met |'],
  [8.1, false, '| Dispatch | 8.10 ms | 2.00 ms | 4.05 | ≤ 4 | **missed** |'],
  [NaN, false, '**missed**'],
])('judges %d ms against four times 2 ms', (value, isMet, row) => {
  const figures = [figure(1), figure(value)];
  expect(meetsTargets(figures)).toBe(isMet);
  expect(sectionOf('demo', '', figures)).toContain(row);
});

it('shows a figure without a target, and does not judge it', () => {
  const figures = [{ ...figure(90), target: undefined }];
  expect(meetsTargets(figures)).toBe(true);
  expect(sectionOf('demo', '', figures)).toContain('| 45.00 |  |  |');
});

it("replaces a benchmark's earlier figures, and keeps the others", () => {
  const section = (name: string, value: number) => sectionOf(name, '\nTwo\nlines.', [figure(value)]);
  const page = [section('todo', 1), section('to', 3), section('todo', 5)].reduce(withSection, '');
  expect(page).toBe([section('to', 3), section('todo', 5)].reduce(withSection, ''));
  expect(page.match(/^(#+ .*|Two.*|\| Dispatch \| \S+)/gm)).toEqual([
    '# Benchmarks',
    ...['## to', 'Two lines.', '| Dispatch | 3.00'],
    ...['## todo', 'Two lines.', '| Dispatch | 5.00'],
  ]);
});
