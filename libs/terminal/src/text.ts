import stringWidth from 'string-width';
import wrapAnsi from 'wrap-ansi';

/** The columns that a line takes on a terminal. Measuring by graphemes is slow, and ASCII needs none. */
export const widthOf = (line: string): number => (/^[ -~]*$/.test(line) ? line.length : stringWidth(line));

const graphemes = new Intl.Segmenter();

/** A line cut to this many columns, ending in … if anything is missing. No character is split. */
export function shorten(line: string, width: number): string {
  if (widthOf(line) <= width) return line;
  let kept = '';
  let used = 0;
  for (const { segment } of graphemes.segment(line)) {
    used += widthOf(segment);
    if (used > width) return `${kept.trimEnd()}…`;
    if (used < width) kept += segment;
  }
  return line;
}

/** Stands in for a space that must not end a line. It is no character, so no text holds it. */
const GLUE = '\uffff';
/** These scripts have no spaces, and their lines may end after any character. */
const UNSPACED = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Thai}]/u;

function wrapLine(line: string, width: number): string {
  if (widthOf(line) <= width) return line;
  const margin = /^\s*/.exec(line)![0];
  const room = Math.max(10, width - widthOf(margin));
  const glued = line.replace(/`[^`]*`/g, (command) => command.replaceAll(' ', GLUE));
  return wrapAnsi(glued, room)
    .split('\n')
    .flatMap((part) => (UNSPACED.test(part) ? wrapAnsi(part, room, { hard: true }).split('\n') : part))
    .map((part) => margin + part.replaceAll(GLUE, ' '))
    .join('\n');
}

/** Breaks long lines between words. A `command`, a long word and a fenced block stay whole, for copying. */
export function wrap(text: string, width: number): string {
  let isInFence = false;
  return text
    .split(/\r?\n/)
    .map((line) => {
      if (line.trimStart().startsWith('```')) isInFence = !isInFence;
      return isInFence ? line : wrapLine(line, width);
    })
    .join('\n');
}

export const indented = (text: string, depth: number): string => text.replace(/^(?=.)/gm, ' '.repeat(depth));

/** `text` wrapped in a column of its own, to the right of `label`. */
export function beside(label: string, text: string, width: number): string {
  const depth = widthOf(label);
  return label + indented(wrap(text, width - depth), depth).trimStart();
}
