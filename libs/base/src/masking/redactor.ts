import { mapStrings } from '../json.js';
import { stripTerminalEscapes } from '../text/escapes.js';
import { clip } from '../text/wording.js';
import { BEFORE_CREDENTIAL, BEFORE_LIKELY_CREDENTIAL, MASK, maskCredentials } from './shapes.js';

export interface MaskOptions {
  /**
   * Also masks whatever looks like a credential. It is for logs, commands and programs' errors, and never
   * for users' own text: todos, prompts, answers and diffs.
   */
  byShape?: boolean;
  /** Cuts the text after masking it. A cut made first could leave half a secret that no longer matches. */
  maxLength?: number;
}

/** A shorter secret is masked only as a whole word: it would otherwise hit parts of ordinary ones. */
const DISTINCTIVE_LENGTH = 8;
const MAX_ROTATING_SECRETS = 1000;
/** A shorter piece of a secret would match ordinary text, and each match would give its letters away. */
const MIN_FRAGMENT_LENGTH = 4;

/** Fields whose values callers pass back or act on, so that a masked one would name something else. */
const IDENTIFIER_FIELD =
  /(?:^|_)(?:ids?|paths?|dir|directory|folder|files?|logfile|branch|commit|ref|cursor)$|^(?:conflicts|into|target|repository|left_out)$/;

/** Whether a secret, such as `postgres` or `1234`, could as well be a part of someone's text. */
function isOrdinaryWord(secret: string): boolean {
  if (/^(?:\d{1,6}|[A-Za-z]{1,3})$/.test(secret)) return true;
  const isPronounceable = !/[^aeiouy]{5}/i.test(secret);
  // Sixteen small letters are a common form of generated password, and often happen to be pronounceable.
  return /^(?:[A-Za-z][a-z]{0,13}|[A-Z]{1,14})$/.test(secret) && isPronounceable;
}

function patternOf(secret: string): string {
  const literal = secret.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  return secret.length >= DISTINCTIVE_LENGTH ? literal : `(?<!\\w)${literal}(?!\\w)`;
}

/** The word comes first and the lookbehind after it, so that the slow part runs only where the word is. */
function credentialPatternOf(word: string): string {
  const inUrl = String.raw`(?<=:\/\/[^\s/:@]{0,256}:${word})(?=@)`;
  const assigned = String.raw`(?<=(?:${BEFORE_CREDENTIAL})${word})(?![\w(-]|\.\w)`;
  return `${word}(?:${inUrl}|${assigned})`;
}

/** The further places that count in logs and commands, such as `-p word` and `user:word@host`. */
function likelyCredentialPatternOf(word: string): string {
  const assigned = String.raw`(?<=(?:${BEFORE_LIKELY_CREDENTIAL})${word})(?![\w(/-]|\.\w)`;
  return String.raw`${word}(?:(?<=\w:${word})(?=@)|${assigned})`;
}

/** Knows the configured secrets. Every reply and log line passes through it. */
export class Redactor {
  private readonly configured = new Set<string>();
  private readonly rotating = new Set<string>();
  private patterns: Record<'always' | 'byShape', RegExp[]> | undefined;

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

  /**
   * Masks the known secrets. One that is an ordinary word is masked only where it stands as a credential.
   * Without options, a text that holds no secret comes back exactly as it is.
   */
  mask(text: string, { byShape = false, maxLength = Infinity }: MaskOptions = {}): string {
    // A terminal escape in the middle of a secret would hide it.
    const plain = stripTerminalEscapes(text);
    const patterns = (this.patterns ??= this.compile())[byShape ? 'byShape' : 'always'];
    const masked = patterns.reduce((rest, each) => rest.replace(each, MASK), plain);
    return clip(byShape ? maskCredentials(masked) : masked === plain ? text : masked, maxLength);
  }

  /** `mask` for every string in a JSON value, except in fields that hold paths, branches and ids. */
  maskFields<T>(value: T, options?: MaskOptions): T {
    return mapStrings(value, (text, field) =>
      IDENTIFIER_FIELD.test(field) ? text : this.mask(text, options),
    );
  }

  /** For a text that was cut out of a longer one: how many characters at each end may be a piece of a secret. */
  fragmentsIn(text: string): { atStart: number; atEnd: number } {
    const found = { atStart: 0, atEnd: 0 };
    for (const secret of [...this.configured, ...this.rotating]) {
      if (isOrdinaryWord(secret)) continue;
      if (text.length >= MIN_FRAGMENT_LENGTH && secret.includes(text))
        return { atStart: text.length, atEnd: text.length };
      for (let length = MIN_FRAGMENT_LENGTH; length < secret.length; length++) {
        if (text.startsWith(secret.slice(-length))) found.atStart = Math.max(found.atStart, length);
        if (text.endsWith(secret.slice(0, length))) found.atEnd = Math.max(found.atEnd, length);
      }
    }
    return found;
  }

  private remember(store: Set<string>, secret: string | undefined): void {
    if (!secret?.trim() || store.has(secret)) return;
    const wellFormed = Buffer.from(secret).toString();
    for (const form of [secret, encodeURIComponent(wellFormed), JSON.stringify(secret).slice(1, -1)])
      store.add(form);
    this.patterns = undefined;
  }

  private compile(): Record<'always' | 'byShape', RegExp[]> {
    const secrets = [...this.configured, ...this.rotating].sort((a, b) => b.length - a.length);
    const words = secrets.filter(isOrdinaryWord);
    const others = secrets.filter((secret) => !isOrdinaryWord(secret));
    const anyOf = (sources: string[], flags: string): RegExp[] =>
      sources.length > 0 ? [new RegExp(sources.join('|'), flags)] : [];
    const always = [...anyOf(others.map(patternOf), 'g'), ...anyOf(words.map(credentialPatternOf), 'gi')];
    return { always, byShape: [...always, ...anyOf(words.map(likelyCredentialPatternOf), 'gi')] };
  }
}
