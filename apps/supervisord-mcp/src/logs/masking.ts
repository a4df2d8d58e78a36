import { MASK, Redactor } from '@quarterdeck/base';
import type { Passage } from '@quarterdeck/supervisord-client';
import { maskCutLine } from './cut-lines.js';
import { keyFinder } from './private-keys.js';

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
  const textBeforeKey = keyFinder([...earlier, ...whole, ...later]);
  return whole.map((text, index) => {
    const prefix = textBeforeKey(earlier.length + index);
    const masked = prefix === undefined ? maskOutput(text, redactor) : maskOutput(prefix, redactor) + MASK;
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
