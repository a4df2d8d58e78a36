import { isRecord } from '../json.js';
import { stripTerminalEscapes } from './escapes.js';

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
  [/\b(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|sk-|[sr]k_live_|AIza|npm_|ops_)[\w-]{20,}/g, MASK],
  [/(\bcurl\b[^\n]{0,500}?\s(?:-u ?|--user )["']?[^\s:]{1,128}:)[^\s"']+/g, `$1${MASK}`],
  [/\b(?:AKIA|ASIA)[0-9A-Z]{16}\b/g, MASK],
  [/(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*/g, MASK],
];

/**
 * Masks text that looks like a credential. It is for logs and command lines; in a diff or an
 * agent's answer it would damage code.
 */
export function maskCredentials(text: string): string {
  return CREDENTIAL_SHAPES.reduce(
    (masked, [shape, replacement]) => masked.replace(shape, replacement),
    stripTerminalEscapes(text),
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

/** A shorter secret is masked only as a whole word: it would otherwise hit parts of ordinary ones. */
const DISTINCTIVE_LENGTH = 8;
const MAX_ROTATING_SECRETS = 1000;

/** Knows the configured secrets. Every reply and log line passes through it. */
export class Redactor {
  private readonly configured = new Set<string>();
  private readonly rotating = new Set<string>();
  private pattern: RegExp | undefined;

  /** Masks this value from now on, also when percent-encoded or escaped for JSON. */
  add(secret: string | undefined): void {
    this.remember(this.configured, secret);
  }

  /** The same for a short-lived token. Only the newest are kept, so memory stays flat. */
  addRotating(secret: string): void {
    this.remember(this.rotating, secret);
    for (const oldest of this.rotating) {
      if (this.rotating.size <= MAX_ROTATING_SECRETS) break;
      this.rotating.delete(oldest);
    }
  }

  /** Masks secrets and URL passwords, and strips terminal escapes, which could hide either. */
  clean(text: string): string {
    const plain = stripTerminalEscapes(text);
    const masked = plain.includes('://') ? plain.replace(URL_PASSWORD, `$1${MASK}`) : plain;
    if (this.configured.size + this.rotating.size === 0) return masked;
    return masked.replace((this.pattern ??= this.compile()), MASK);
  }

  /** `clean` for every string in a JSON value. */
  cleanDeep<T>(value: T): T {
    return mapStrings(value, (text) => this.clean(text));
  }

  private remember(store: Set<string>, secret: string | undefined): void {
    if (!secret?.trim() || store.has(secret)) return;
    const wellFormed = Buffer.from(secret).toString();
    for (const form of [secret, encodeURIComponent(wellFormed), JSON.stringify(secret).slice(1, -1)])
      store.add(form);
    this.pattern = undefined;
  }

  private compile(): RegExp {
    const alternatives = [MASK, ...this.configured, ...this.rotating]
      .sort((a, b) => b.length - a.length)
      .map((secret) => {
        const literal = secret.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
        return secret.length >= DISTINCTIVE_LENGTH ? literal : `(?<![\\w])${literal}(?![\\w])`;
      });
    return new RegExp(alternatives.join('|'), 'g');
  }
}

/** A copy of a JSON value with every string value changed, and with `changeKey` every key. */
export function mapStrings<T>(
  value: T,
  change: (text: string) => string,
  changeKey = (key: string): string => key,
): T {
  if (typeof value === 'string') return change(value) as T;
  if (Array.isArray(value)) return value.map((item: unknown) => mapStrings(item, change, changeKey)) as T;
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]: [string, unknown]) => [
      changeKey(key),
      mapStrings(item, change, changeKey),
    ]),
  ) as T;
}
