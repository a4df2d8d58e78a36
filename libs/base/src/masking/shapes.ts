import { isRecord, mapStrings } from '../json.js';
import { stripTerminalEscapes } from '../text/escapes.js';

export const MASK = '[redacted]';

// Every repeat in these patterns is bounded or cannot backtrack, as they run on other people's logs.
// A URL may end at a quote, comma or query, after its host or port: a later "@" is then no part of it.
const URL_PASSWORD = /(:\/\/[^\s/:@"',?#]{0,256}:)(?!\d{1,5}(?:["']|\\"|\?\w{1,64}=))[^\s/]{1,1024}(?=@)/g;
const SECRET_WORD =
  'passw(?:or)?d|passphrase|secret|token|api[_-]?key|access[_-]?key|private[_-]?key|credentials?';
const VALUE = String.raw`"[^"\n]{1,4096}"|'[^'\n]{1,4096}'|[^\s"',;&]+`;
const CREDENTIAL_SHAPES: [RegExp, string][] = [
  [
    /-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----(?:[^-]|-(?!-)){0,16384}(?:-----END [A-Z ]{0,20}PRIVATE KEY-----)?/g,
    MASK,
  ],
  [/(authorization["']?\s?[:=]\s?["']?(?:(?:bearer|basic|token) )?)[^\s"']+/gi, `$1${MASK}`],
  [/\b(bearer )[\w.~+/=-]{16,}/gi, `$1${MASK}`],
  [
    new RegExp(
      `((?:${SECRET_WORD}|_key|_key_base|_pass|_pwd)["']?[ \\t]{0,40}(?:=>|[=:](?!>))[ \\t]{0,40})(?!\\[redacted)(?:${VALUE})`,
      'gi',
    ),
    `$1${MASK}`,
  ],
  [new RegExp(`(--[\\w-]{0,40}?(?:${SECRET_WORD}) )(?!-)(?:${VALUE})`, 'gi'), `$1${MASK}`],
  [new RegExp(`(\\b(?:requirepass|masterauth)[ \\t]{1,40})(?!-)(?:${VALUE})`, 'gi'), `$1${MASK}`],
  [/\b(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|sk-|[sr]k_live_|AIza|npm_|ops_|qdt_)[\w-]{20,}/g, MASK],
  // The assistant's sign-in link, which a process manager keeps in a log.
  [/(#code=)[\w-]{20,}/g, `$1${MASK}`],
  [/(\bcurl\b[^\n]{0,500}?\s(?:-u ?|--user )["']?[^\s:]{1,128}:)[^\s"']+/g, `$1${MASK}`],
  [/\b(?:AKIA|ASIA)[0-9A-Z]{16}\b/g, MASK],
  [/(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*/g, MASK],
];

/** The text before a value that makes it a credential, as a pattern for a lookbehind. */
export const BEFORE_CREDENTIAL = [
  String.raw`(?:${SECRET_WORD}|_key|_key_base|_pass|_pwd|\bpass|\bpwd)\\?["']?[ \t]{0,40}(?:=>|[=:]|\bis )[ \t]{0,40}\\?["']?`,
  String.raw`--[\w-]{0,40}(?:${SECRET_WORD}) ["']?`,
  String.raw`\b(?:password|identified by) ["']`,
  String.raw`authorization["']?\s?[:=]\s?["']?(?:(?:bearer|basic|token) )?`,
  String.raw`\s(?:-u ?|--user )["']?[^\s:]{1,128}:`,
].join('|');

/** The same where the value may as well be something else, as after `mkdir -p`. It is not for users' text. */
export const BEFORE_LIKELY_CREDENTIAL = [
  String.raw`(?<![\w-])-[apw] ?["']?`,
  String.raw`(?:${SECRET_WORD}|pass|(?<![a-z])(?:pwd?|auth))\\?["']?(?: ?[=:,] ?| )\\?["']?`,
  String.raw`(?:auth|login|creds|credentials)["']?[ =:]{1,3}["']?[^\s:]{1,64}:`,
].join('|');

/** `${PASSWORD}`, `$PASSWORD`, `<password>`, `{password}` or `%(password)s`. */
const PLACEHOLDER = /^(?:\$?\{[\w.]+\}|\$[A-Z_]+|<[\w-]+>|%\(\w+\)s)$/;

/** Masks the password of every address in the text. */
export function maskUrlPasswords(text: string): string {
  if (!text.includes('://')) return text;
  return text.replace(URL_PASSWORD, (whole, before: string) =>
    PLACEHOLDER.test(whole.slice(before.length)) ? whole : before + MASK,
  );
}

/**
 * Masks text that looks like a credential, and strips terminal escapes, which could hide one. It is for
 * logs and command lines; in a diff or an agent's answer it would damage code.
 */
export function maskCredentials(text: string): string {
  return CREDENTIAL_SHAPES.reduce(
    (masked, [shape, replacement]) => masked.replace(shape, replacement),
    maskUrlPasswords(stripTerminalEscapes(text)),
  );
}

/** Masks a tool's input only if it is a command: the text of a file or an edit may well look like a credential. */
export function withCommandMasked(input: unknown): unknown {
  return isRecord(input) && input.command ? mapStrings(input, maskCredentials) : input;
}

const SECRET_NAME = new RegExp(`(?:${SECRET_WORD}|_key|_key_base|_pass|_pwd|authorization)$`, 'i');

/** Whether a field of this name holds a credential. */
export function isSecretName(name: string): boolean {
  return SECRET_NAME.test(name);
}
