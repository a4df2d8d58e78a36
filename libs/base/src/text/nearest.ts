import { AppError } from '../errors.js';
import { clip } from './wording.js';

/** Counts the letters added, dropped, replaced, or swapped with their neighbour. */
function editDistance(a: string, b: string): number {
  let earlier: number[] = [];
  let previous = Array.from({ length: b.length + 1 }, (_, column) => column);
  for (let row = 1; row <= a.length; row++) {
    const current = [row];
    for (let column = 1; column <= b.length; column++) {
      const replace = previous[column - 1]! + (a[row - 1] === b[column - 1] ? 0 : 1);
      const isSwap = row > 1 && column > 1 && a[row - 1] === b[column - 2] && a[row - 2] === b[column - 1];
      const swap = isSwap ? earlier[column - 2]! + 1 : Infinity;
      current[column] = Math.min(replace, swap, previous[column]! + 1, current[column - 1]! + 1);
    }
    [earlier, previous] = [previous, current];
  }
  return previous[b.length]!;
}

/**
 * The known names that `wanted` may be a misspelling or a part of, best first. A name that is merely the
 * least distant is left out: a caller who followed that advice would do something else than was meant.
 */
export function nearestNames(wanted: string, known: Iterable<string>, count = 5): string[] {
  const fold = (name: string): string => name.toLowerCase().replaceAll('-', '_');
  const needle = fold(wanted.slice(0, 100));
  const tolerance = needle.length < 8 ? 1 : 2;
  return [...new Set(known)]
    .map((name) => {
      const distance = editDistance(needle, fold(name));
      const isPart = needle.length >= 3 && fold(name).includes(needle);
      return { name, score: isPart ? distance / 1000 : distance };
    })
    .filter(({ score }) => score <= tolerance)
    .sort((a, b) => a.score - b.score)
    .slice(0, count)
    .map(({ name }) => name);
}

/**
 * A `not_found` error that offers the nearest names.
 *
 * @example throw unknownName('process', 'wbe', names, 'Call list_processes for all of them.');
 */
export function unknownName(
  kind: string,
  wanted: string,
  known: Iterable<string>,
  nextStep: string,
): AppError {
  const nearest = nearestNames(wanted, known);
  return new AppError('not_found', `No ${kind} is named "${clip(wanted, 100)}".`, {
    hint: nearest.length > 0 ? `Nearest: ${nearest.join(', ')}. ${nextStep}` : nextStep,
  });
}
