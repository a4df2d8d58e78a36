import { MASK, Redactor, stripTerminalEscapes } from '@quarterdeck/base';
import type { Passage } from '@quarterdeck/supervisord-client';
import { maskCutLine } from './cut-lines.js';

const MARKER = /-----(?:BEGIN|END) [A-Z\d ]{1,40}-----/g;
const BASE64 = /^[A-Za-z\d+/=]+$/;
const LOGGED_DUMP_START =
  /\{\\?'?(?:ENV_\w*|here|program_name|host_node_name|group_name|process_num|numprocs)\\?'?: /;
const LOGGED_VARIABLE = /[{ ]\\?'?ENV_\w*\\?'?: /;
export const DUMP_NOTE = `${MASK} (the daemon's environment, from a %s that should be %%s)`;

/**
 * Masks a line that a program or the daemon wrote. A line that is matched or cut needs the server's
 * `redactor`; any other can leave the known secrets to the reply.
 */
export function maskOutput(line: string, redactor = new Redactor(), maxLength?: number): string {
  return redactor.mask(withoutDump(line), { byShape: true, maxLength });
}

/**
 * A dump of the daemon's environment loses its quotes on its way through a command line, so its end is
 * unknown and the rest of the line goes too. Programs log dictionaries of their own, so only one with an
 * `ENV_` key counts.
 */
function withoutDump(line: string): string {
  const start = line.includes('ENV_') ? line.search(LOGGED_DUMP_START) : -1;
  return start >= 0 && LOGGED_VARIABLE.test(line.slice(start)) ? `${line.slice(0, start)}${DUMP_NOTE}` : line;
}

/** Masks a passage's lines, and keeps their number. A secret may begin before the first or end after the last. */
export function maskPassage({ before, lines, after }: Passage, redactor: Redactor): string[] {
  const earlier = before.split(/\r?\n/);
  const head = earlier.pop()!;
  const [tail = '', ...later] = after.split(/\r?\n/);
  const last = lines.length - 1;
  const whole = lines.map((text, index) => (index === 0 ? head : '') + text + (index === last ? tail : ''));
  return maskLines([...earlier, ...whole], redactor)
    .slice(earlier.length)
    .map((masked, index) => {
      if (index > 0 && index < last) return masked;
      const line = {
        head: index === 0 ? head : '',
        text: lines[index]!,
        tail: index === last ? tail : '',
        lacksStart: index === 0 && earlier.length === 0,
        lacksEnd: index === last && later.length === 0,
      };
      return maskCutLine(line, masked, redactor);
    });
}

/** A private key spans lines, and both its ends may be out of view. */
function maskLines(lines: string[], redactor: Redactor): string[] {
  const markers = lines.map((line) => (line.includes('-----') ? line.match(MARKER) : null));
  const first = markers.find(Boolean)?.[0];
  let block = first?.includes('END ') ? first : undefined;
  let wasKey = false;
  return lines.map((line, index) => {
    const marker = markers[index]?.at(-1);
    if (marker) block = marker.includes('BEGIN ') ? marker : undefined;
    const text = stripTerminalEscapes(line).trim();
    const isInKey = block?.includes('PRIVATE KEY') ?? false;
    // A logger may put a time or a name before each line of a key.
    const word = isInKey ? text.slice(text.lastIndexOf(' ') + 1) : text;
    wasKey =
      (isInKey || !block) && BASE64.test(word) && (wasKey || isKeyLine(word) || (isInKey && word === text));
    if (!wasKey) return maskOutput(line, redactor);
    return maskOutput(text.slice(0, -word.length), redactor) + MASK;
  });
}

/** PEM wraps at 64 characters and OpenSSH at 70. A hex digest has only one case. */
function isKeyLine(word: string): boolean {
  return (word.length === 64 || word.length === 70) && /[a-z]/.test(word) && /[A-Z]/.test(word);
}
