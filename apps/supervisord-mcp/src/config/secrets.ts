import {
  commandLineOf,
  environmentOf,
  isSecretName,
  MASK,
  maskCredentials,
  Redactor,
  statusOf,
} from '@quarterdeck/base';
import type { Daemon } from '../hosts/daemon.js';

type Mask = (text: string) => string;

// A stray %s in a value expands to Python's rendering of every variable that the daemon knows.
const DUMP_START =
  /\{\\?'(?:ENV_[^']*|here|program_name|host_node_name|group_name|process_num|numprocs)\\?': /;
const DUMP_ENTRY = /(?:^\{|, )'([^']*)': (?:'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)"|\d+)/gy;
const LOGGED_DUMP_START =
  /\{\\?'?(?:ENV_\w*|here|program_name|host_node_name|group_name|process_num|numprocs)\\?'?: /;
const LOGGED_VARIABLE = /[{ ]\\?'?ENV_\w*\\?'?: /;
const DUMP_NOTE = `${MASK} (the daemon's environment, from a %s that should be %%s)`;

/** The text without its dumps, and the variables in them. A dump with no clear end takes the rest with it. */
function splitDumps(text: string): { rest: string; variables: [string, string][] } {
  const start = text.search(DUMP_START);
  if (start < 0) return { rest: text, variables: [] };
  const entries = [...text.slice(start).matchAll(DUMP_ENTRY)];
  const end = entries.reduce((offset, [entry]) => offset + entry.length, start);
  const after = splitDumps(text[end] === '}' ? text.slice(end + 1) : '');
  const variables = entries.map(([, name = '', single, double]): [string, string] => [
    name.replace(/^ENV_/, ''),
    single ?? double ?? '',
  ]);
  return {
    rest: text.slice(0, start) + DUMP_NOTE + after.rest,
    variables: [...variables, ...after.variables],
  };
}

/**
 * Masks a line that a program or the daemon wrote. On its way through a command line a dump loses its
 * quotes, and so its end: it takes the rest of the line with it. Programs log dictionaries of their own,
 * so only one with an `ENV_` key counts.
 */
export function maskOutput(line: string): string {
  const start = line.includes('ENV_') ? line.search(LOGGED_DUMP_START) : -1;
  const isDump = start >= 0 && LOGGED_VARIABLE.test(line.slice(start));
  return isDump ? maskCredentials(line.slice(0, start)) + DUMP_NOTE : maskCredentials(line);
}

/** Also TOKEN_GITHUB and DB_PASSWORD_2, where the telling word is not the last. */
function holdsSecret(name: string): boolean {
  const words = name.split('_');
  return words.some((_, index) => isSecretName(`_${words.slice(0, index + 1).join('_')}`)) && name !== 'PWD';
}

/**
 * A mask for configuration values, in which `%(ENV_X)s` arrives expanded. It learns the values of secret
 * variables from dumps in `texts`, and from the daemon and those of `pids` that are its children here.
 * They are kept out of the server's own redactor: a password such as "postgres" would hide a process name.
 */
export async function maskFor(
  daemon: Daemon,
  { texts, pids = [] }: { texts: string[]; pids?: number[] },
  signal: AbortSignal,
): Promise<Mask> {
  const variables = texts.flatMap((text) => splitDumps(text).variables);
  if (!daemon.isApiOnly) {
    // Masking too much does no harm, so this needs no proof of locality, which takes a running child.
    const pid = Number(await daemon.supervisor.call(['getPID'], signal));
    if (commandLineOf(pid).includes('supervisor')) {
      const children = pids.filter((child) => statusOf(child)?.parent === pid);
      variables.push(...[pid, ...children].flatMap(environmentOf));
    }
  }
  const redactor = new Redactor();
  for (const [name, value] of variables) if (holdsSecret(name)) redactor.add(value);
  return (text) => maskCredentials(redactor.mask(splitDumps(text).rest));
}
