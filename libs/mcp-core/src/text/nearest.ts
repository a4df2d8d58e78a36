import { ToolError } from '../errors.js';
import { clip } from './wording.js';

function editDistance(a: string, b: string): number {
  let previous = Array.from({ length: b.length + 1 }, (_, column) => column);
  for (let row = 1; row <= a.length; row++) {
    const current = [row];
    for (let column = 1; column <= b.length; column++) {
      const replace = previous[column - 1]! + (a[row - 1] === b[column - 1] ? 0 : 1);
      current[column] = Math.min(replace, previous[column]! + 1, current[column - 1]! + 1);
    }
    previous = current;
  }
  return previous[b.length]!;
}

/** The known names most like `wanted`, best first. */
export function nearestNames(wanted: string, known: Iterable<string>, count = 5): string[] {
  const needle = wanted.slice(0, 100).toLowerCase();
  return [...new Set(known)]
    .map((name) => {
      const folded = name.toLowerCase();
      const distance = editDistance(needle, folded);
      return { name, score: folded.includes(needle) ? distance / 100 : distance };
    })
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
): ToolError {
  const nearest = nearestNames(wanted, known);
  return new ToolError('not_found', `No ${kind} is named "${clip(wanted, 100)}".`, {
    hint: nearest.length > 0 ? `Nearest: ${nearest.join(', ')}. ${nextStep}` : nextStep,
  });
}
