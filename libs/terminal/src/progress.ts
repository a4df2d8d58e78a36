import { CLEAR_LINE, screenOf, type Terminal } from './terminal.js';
import { shorten } from './text.js';

/** Progress on stderr: one line that rewrites itself on a terminal, and elsewhere a line for each step. */
export function progressLine(
  { stderr, env }: Terminal,
  { onlyOnTerminal }: { onlyOnTerminal: boolean },
): { show: (text: string) => void; clear: () => void } {
  const screen = screenOf(stderr, env);
  let shown = '';
  return {
    show(text) {
      const line = text.replaceAll('\n', ' ');
      if (line === shown) return;
      shown = line;
      if (screen) stderr.write(CLEAR_LINE + shorten(line.replaceAll('\t', ' '), screen.width - 1));
      else if (!onlyOnTerminal) stderr.write(`${line}\n`);
    },
    clear() {
      if (shown && screen) stderr.write(CLEAR_LINE);
    },
  };
}
