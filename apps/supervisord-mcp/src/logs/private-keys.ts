// A private key spans lines, and either of its ends may be missing.
import { stripTerminalEscapes } from '@quarterdeck/base';
import { CONTEXT_BYTES } from '@quarterdeck/supervisord-client';

const MARKER = /-----(?:BEGIN|END) [A-Z\d ]{1,40}-----/g;
const BASE64 = /^[A-Za-z\d+/=]+$/;

/** Gives, for the index of a line that ends with a piece of a key, the text before that piece. */
export function keyFinder(lines: string[]): (index: number) => string | undefined {
  const blocks = blocksOf(lines);
  const textOf = (index: number): string => stripTerminalEscapes(lines[index] ?? '').trim();
  return (index) => {
    const isInKey = blocks[index]?.includes('PRIVATE KEY') ?? false;
    if (blocks[index] && !isInKey) return undefined;
    // A logger may put a time or a name before each line of a key.
    const wordOf = (text: string): string => (isInKey ? text.slice(text.lastIndexOf(' ') + 1) : text);
    const isFull = (word: string): boolean =>
      BASE64.test(word) && (isInKey ? word.length >= 60 : looksLikeKey(word));
    const text = textOf(index);
    const word = wordOf(text);
    const isKey =
      BASE64.test(word) && ((isInKey && word === text) || isFull(word) || isFull(wordOf(textOf(index - 1))));
    return isKey ? text.slice(0, -word.length) : undefined;
  };
}

/** PEM wraps at 64 characters and OpenSSH at 70. A hex digest has only one case. */
function looksLikeKey(word: string): boolean {
  return (word.length === 64 || word.length === 70) && /[a-z]/.test(word) && /[A-Z]/.test(word);
}

/**
 * For each line, the BEGIN marker above it or else the END marker below it. A marker reaches no further
 * than the text that comes with a passage, so every passage finds the same one for a line.
 */
function blocksOf(lines: string[]): (string | undefined)[] {
  const blocks: (string | undefined)[] = [];
  const markers = lines.map((line) => (line.includes('-----') ? line.match(MARKER) : null));
  const spread = (marker: string, from: number, step: number, rest: string): void => {
    let bytes = Buffer.byteLength(rest) + 2;
    for (let at = from + step; at in lines && !markers[at] && bytes < CONTEXT_BYTES; at += step) {
      blocks[at] ??= marker;
      bytes += Buffer.byteLength(lines[at]!) + 2;
    }
  };
  markers.forEach((found, index) => {
    if (!found) return;
    const [line, first, last] = [lines[index]!, found[0], found.at(-1)!];
    if (first.includes('END ')) spread(first, index, -1, line.slice(0, line.indexOf(first) + first.length));
    if (last.includes('BEGIN ')) spread(last, index, 1, line.slice(line.lastIndexOf(last)));
  });
  return blocks;
}
