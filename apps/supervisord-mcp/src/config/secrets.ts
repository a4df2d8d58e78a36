import { commandLineOf, environmentOf, isSecretName, MASK, Redactor, statusOf } from '@quarterdeck/base';
import type { Daemon } from '../hosts/daemon.js';
import { DUMP_NOTE } from '../logs/masking.js';

type Mask = (text: string, maxLength?: number) => string;

/** A shorter value is masked only as a whole word. */
const MIN_EMBEDDED_LENGTH = 8;

// A stray %s in a value expands to Python's rendering of every variable that the daemon knows.
const DUMP_START =
  /\{\\?'(?:ENV_[^']*|here|program_name|host_node_name|group_name|process_num|numprocs)\\?': /;
const DUMP_ENTRY = /(?:^\{|, )'([^']*)': (?:'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)"|\d+)/gy;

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

/** Also TOKEN_GITHUB and DB_PASSWORD_2, where the telling word is not the last. */
function holdsSecret(name: string): boolean {
  const words = name.split('_');
  return words.some((_, index) => isSecretName(`_${words.slice(0, index + 1).join('_')}`)) && name !== 'PWD';
}

/**
 * A mask for configuration values, in which `%(ENV_X)s` arrives expanded. It learns the values of secret
 * variables from dumps in `texts`, and from the daemon and those of `pids` that are its children here.
 * They are kept out of the server's own redactor, which would then mask them on every host.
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
  const values = variables.flatMap(([name, value]) => (holdsSecret(name) && value.trim() ? [value] : []));
  const expanded = new Redactor();
  for (const value of values) expanded.add(value);
  return (text, maxLength) => {
    const rest = maskWords(expanded.mask(splitDumps(text).rest), values);
    return daemon.redactor.mask(rest, { byShape: true, maxLength });
  };
}

/**
 * A redactor spares an ordinary word, but here the word may be a variable's expansion, as in
 * `mysql -p%(ENV_PASSWORD)s`. Only an absolute path keeps it.
 */
function maskWords(text: string, values: string[]): string {
  const isSecret = (word: string): boolean =>
    values.some((value) => (value.length >= MIN_EMBEDDED_LENGTH ? word.includes(value) : word === value));
  return text.replace(/\[redacted\]|(?<![^\s'"=])\/[^\s'"?]*|\w+/g, (word) =>
    /^\w/.test(word) && isSecret(word) ? MASK : word,
  );
}
