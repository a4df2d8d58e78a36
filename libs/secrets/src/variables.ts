import type { DotenvEntry, Environment } from '@quarterdeck/base';

/** A piece of a template's value. Its text is final: nothing in it is expanded again. */
export type Part =
  | { kind: 'text'; text: string; isEscaped?: boolean }
  | { kind: 'reference'; reference: string }
  /** A variable that could not be filled in. `isBare` is for `$NAME`, which may as well be a password's end. */
  | { kind: 'problem'; problem: string; text: string; isBare?: boolean };

/** The parts that a variable stands for, or undefined if it is not set. */
export type LookUp = (name: string) => Part[] | undefined;

const BARE_VARIABLE = /\$([A-Za-z_]\w*)/y;
const BRACED_VARIABLE = /\$\{\s*([A-Za-z_]\w*)\s*(\}|:-)/y;
const ESCAPED_TEXT = /\{\{\s*"((?:[^"\\]|\\.)*)"\s*\}\}/y;
/** The content of `{{ }}` is a reference, or a variable that holds one. */
const OPENING_BRACES = /\{\{\s*(?=op:\/\/|\$)/y;
const WHOLE_REFERENCE = /^\s*(op:\/\/.*\S)\s*$/;

const plain = (text: string): Part => ({ kind: 'text', text });
const problem = (words: string): Part => ({ kind: 'problem', problem: words, text: '' });

export const textOf = (parts: Part[]): string =>
  parts.map((part) => (part.kind === 'reference' ? part.reference : part.text)).join('');

/** The parts as one reference, with the problems in it, if their whole text is one. */
function asReference(parts: Part[]): Part[] | undefined {
  const first = parts.find((part) => textOf([part]).trim() !== '');
  const reference = WHOLE_REFERENCE.exec(textOf(parts))?.[1];
  if (first?.kind !== 'text' || first.isEscaped || !reference) return undefined;
  // Its value would stand on the command line of `op`, where other users can read it.
  if (parts.some(({ kind }) => kind === 'reference'))
    return [problem('a secret cannot be a part of a reference')];
  return [{ kind: 'reference', reference }, ...parts.filter(({ kind }) => kind === 'problem')];
}

/** Looks in the earlier lines and then in the environment, as `op run` does. Names match in any case. */
export function lookUpIn(earlier: ReadonlyMap<string, Part[]>, env: Environment): LookUp {
  const inherited = Object.entries(env).flatMap(([name, value]): [string, Part[]][] =>
    value === undefined ? [] : [[name, [plain(value)]]],
  );
  return (name) => {
    const known = [...earlier, ...inherited];
    const found =
      known.find(([other]) => other === name) ??
      known.find(([other]) => other.toLowerCase() === name.toLowerCase());
    return found?.[1];
  };
}

/** Reads one value from left to right. */
class ValueReader {
  private position = 0;

  constructor(
    private readonly entry: Pick<DotenvEntry, 'value' | 'written'>,
    private readonly lookUp: LookUp,
  ) {}

  /** The parts up to `closing`, which is consumed; undefined if it never comes. Without it, up to the end. */
  read(expands: boolean, closing?: string): Part[] | undefined {
    const { value } = this.entry;
    const parts: Part[] = [];
    while (this.position < value.length) {
      if (closing && value.startsWith(closing, this.position)) {
        this.position += closing.length;
        return parts;
      }
      const special =
        (closing === '}}' ? undefined : this.braces()) ?? (expands ? this.variable() : undefined);
      for (const part of special ?? [plain(value[this.position++]!)]) {
        const last = parts.at(-1);
        if (part.kind === 'text' && last?.kind === 'text' && last.isEscaped === part.isEscaped)
          parts[parts.length - 1] = { ...last, text: last.text + part.text };
        else parts.push(part);
      }
    }
    return closing ? undefined : parts;
  }

  /** `{{ op://… }}` or `{{ "text" }}`. They are `op inject`'s, to which quotes around the value mean nothing. */
  private braces(): Part[] | undefined {
    const escaped = this.take(ESCAPED_TEXT)?.[1];
    if (escaped !== undefined)
      return [{ kind: 'text', text: escaped.replace(/\\(["\\])/g, '$1'), isEscaped: true }];
    const start = this.position;
    const inner = this.take(OPENING_BRACES) && this.read(true, '}}');
    const meant = inner?.filter((part) => part.kind !== 'text' || part.text.trim() !== '');
    if (meant?.length === 1 && meant[0]!.kind === 'reference') return meant;
    const reference = inner ? asReference(inner) : undefined;
    if (!reference) this.position = start;
    return reference;
  }

  private variable(): Part[] | undefined {
    if (this.isAtEscapedDollar()) {
      this.position += 2;
      return [plain('$')];
    }
    const [text = '', name, ending] = this.take(BARE_VARIABLE) ?? this.take(BRACED_VARIABLE) ?? [];
    const malformed = [problem('a "${" is neither ${NAME} nor ${NAME:-default}')];
    if (name === undefined) return this.take(/\$\{/y) ? malformed : undefined;
    const found = this.lookUp(name);
    if (ending !== ':-')
      return found ?? [{ kind: 'problem', problem: `${name} is not set`, text, isBare: !ending }];
    const fallback = this.read(true, '}');
    return fallback ? (found ?? fallback) : malformed;
  }

  /** Double quotes have already made one backslash of `\\`, so only the written form tells `\$` from `\\$`. */
  private isAtEscapedDollar(): boolean {
    const { value, written } = this.entry;
    if (!value.startsWith('\\$', this.position)) return false;
    const dollarsBefore = value.slice(0, this.position).split('$').length - 1;
    const backslashes = /\\*$/.exec(written.split('$')[dollarsBefore]!)![0];
    return !written.startsWith('"') || backslashes.length % 2 === 1;
  }

  private take(pattern: RegExp): RegExpExecArray | undefined {
    pattern.lastIndex = this.position;
    const match = pattern.exec(this.entry.value) ?? undefined;
    if (match) this.position = pattern.lastIndex;
    return match;
  }
}

/** A value with its variables filled in and its references marked. */
export function expand(entry: Pick<DotenvEntry, 'value' | 'written'>, lookUp: LookUp): Part[] {
  const parts = new ValueReader(entry, lookUp).read(!/^['`]/.test(entry.written))!;
  return asReference(parts) ?? parts;
}
