// Masking for a line of which only a part is shown: a cursor, a page or a rotation has cut it.
import { MASK, maskCredentials, type Redactor, stripTerminalEscapes } from '@quarterdeck/base';

interface CutLine {
  /** `text` is shown. `head` and `tail` are as much of the same line as could be read around it. */
  head: string;
  text: string;
  tail: string;
  /** Whether the line may have begun before `head`, or may go on after `tail`. */
  lacksStart: boolean;
  lacksEnd: boolean;
}

type Span = [from: number, to: number];

/** Appended to a line, it completes a token, a JWT, a URL's password and a quoted value alike. */
const CREDENTIAL_ENDING = `${'A'.repeat(20)}.AAAAAAAA.A@host"'`;
/** An address that ends with its port or IPv6 host, which that ending would turn into a password. */
const ENDS_WITH_HOST = /(?::\d{1,5}\W?|\])$/;
const CREDENTIAL_NAMES = ['password', 'passwd', 'passphrase', 'secret', 'token', 'api_key', 'authorization'];
/** The text before a URL's host. A mail address or `package@1.0.0` has neither a port, a path nor a bare host. */
const URL_PASSWORD_REST = /^[:/]{0,3}[^\s/"']{1,1024}(?=@(?:[\w.-]{1,256}[:/]|[\w-]{1,64}(?![\w.-])))/;
const DUMP_REST = /ENV_\w*\\?'?: .*[ ']ENV_\w*\\?'?: /;

/** The line's `text` without any part of a secret. `masked` is the whole line as masking shows it. */
export function maskCutLine(line: CutLine, masked: string, redactor: Redactor): string {
  const { head, text, tail, lacksStart, lacksEnd } = line;
  if (!head && !tail && !lacksStart && !lacksEnd) return masked;
  const plain = stripTerminalEscapes(head + text + tail);
  const [from = 0, to = 0] = [head, head + text].map((start) =>
    sharedLength(plain, stripTerminalEscapes(start)),
  );
  const known = knownFragments(plain, [0, plain.length], redactor);
  // A cut inside a character garbles it on both sides, so that the secret around it no longer matches.
  const garbled = knownFragments(plain, [from, to], redactor);
  const suspected = [
    ...(lacksStart ? [known.atStart, ...credentialRests(plain, masked)] : []),
    ...(lacksEnd ? [known.atEnd, ...unfinishedCredentials(plain)] : []),
    ...(text.startsWith('\ufffd') ? [garbled.atStart] : []),
    ...(text.endsWith('\ufffd') ? [garbled.atEnd] : []),
  ].filter(([start, end]) => start < end);
  if (!head && !tail && suspected.length === 0) return masked;
  return sliceWithout([...suspected, ...maskedSpans(plain, masked)], plain, [from, to]);
}

function sharedLength(a: string, b: string): number {
  let length = 0;
  while (length < b.length && a[length] === b[length]) length++;
  return length;
}

/** The pieces of configured secrets at each end of a span, next to what is left of a cut character. */
function knownFragments(
  plain: string,
  [from, to]: Span,
  redactor: Redactor,
): Record<'atStart' | 'atEnd', Span> {
  let [start, end] = [from, to];
  while (start < end && plain[start] === '\ufffd') start++;
  while (end > start && plain[end - 1] === '\ufffd') end--;
  const { atStart, atEnd } = redactor.fragmentsIn(plain.slice(start, end));
  return { atStart: [start, start + atStart], atEnd: [end - atEnd, end] };
}

/** What may be the rest of a credential whose first part, which would tell, cannot be read. */
function credentialRests(plain: string, masked: string): Span[] {
  const word = /^[\w+/=.~-]*/.exec(plain)![0];
  return [
    [0, looksRandom(word) ? word.length : 0],
    [0, URL_PASSWORD_REST.exec(plain)?.[0].length ?? 0],
    [0, DUMP_REST.test(masked.slice(0, 8192)) ? plain.length : 0],
    ...valuesOfCutName(plain),
  ];
}

/** A generated token changes between small letters, capitals and digits far more often than a name or a date. */
function looksRandom(word: string): boolean {
  const changes = word.match(/[a-z](?=[A-Z\d])|[A-Z](?=\d)|\d(?=[A-Za-z])/g)?.length ?? 0;
  return changes >= Math.max(3, word.length / 5);
}

/** For a line that begins like `ssword=hunter2`. One letter, as in `t=12`, is too little to go by. */
function valuesOfCutName(plain: string): Span[] {
  const rest = /^(?:\w{2,13}(?=["']? ?[=:])|(?==[^=\s]))/.exec(plain)?.[0].toLowerCase();
  const name = CREDENTIAL_NAMES.find(
    (candidate) => rest !== undefined && rest !== candidate && candidate.endsWith(rest),
  );
  if (!name) return [];
  const lost = name.length - rest!.length;
  const completed = name.slice(0, lost) + plain;
  return maskedSpans(completed, maskCredentials(completed)).map(([from, to]) => [from - lost, to - lost]);
}

/** What would be masked if the line went on as a credential does. */
function unfinishedCredentials(plain: string): Span[] {
  if (ENDS_WITH_HOST.test(plain)) return [];
  const completed = plain + CREDENTIAL_ENDING;
  return maskedSpans(completed, maskCredentials(completed)).flatMap(([from, to]): Span[] =>
    to > plain.length ? [[from, plain.length]] : [],
  );
}

/**
 * Where `masked` has a mask in place of `plain`'s text. If the text between two masks occurs twice, a span
 * may be misplaced, but what lies outside the spans is still only text that `masked` shows.
 */
function maskedSpans(plain: string, masked: string): Span[] {
  const [first = '', ...pieces] = masked.split(MASK);
  if (!plain.startsWith(first)) return [[0, plain.length]];
  let at = first.length;
  return pieces.map((piece, index) => {
    const found = plain.indexOf(piece, index === pieces.length - 1 ? plain.length - piece.length : at + 1);
    const span: Span = [at, found < at ? plain.length : found];
    at = span[1] + piece.length;
    return span;
  });
}

/** A slice of the text, with one mask for each run of spans in it. */
function sliceWithout(spans: Span[], plain: string, [from, to]: Span): string {
  let [shown, at] = ['', from];
  for (const [start, end] of spans.toSorted(([a], [b]) => a - b)) {
    if (end <= at || start >= to) continue;
    if (start > at || at === from) shown += plain.slice(at, start) + MASK;
    at = end;
  }
  return shown + plain.slice(at, to);
}
