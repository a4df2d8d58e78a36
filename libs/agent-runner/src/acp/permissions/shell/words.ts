import type * as bash from 'unbash';
import { type Step, unreadable, type Word } from './steps.js';

/** Where a word's side effects go. */
export interface Effects {
  steps: Step[];
  readScript(script: bash.ParsedScript): Step;
}

// The parser is tolerant and knows only bash, so what it takes for text must also be text by these patterns.
const UNQUOTED = /^(?:[^\s\\'"`$;&|<>()]|\\[^\n])*$/;
/** A `$` is text only before a few characters: zsh expands `$=x` and `$~x`. */
const QUOTED = /^(?:[^\\`$]|\\[^]|\$(?=$|[\s|)/.,;:%'"]|\\[^\n]))*$/;
const VARIABLE = /^\$(?:\w+|[@*#$!]|\{\w+(?::?[-+][\w./-]*)?\})$/;
/** Shells disagree on quotes, escapes and comments between backticks. */
const SUBSTITUTION = /^(?:\$\((?!\()[^]*\)|[<>]\([^]*\)|`[^\\'"#<\n`]*`)$/;
/** Globs, braces and `~`. zsh adds `^`, `#` and `=program`. */
const PATTERN = /[*?{~^#]|\[.|.\[|^=./;

const QUOTE_IT = 'put text in single quotes';

function isUnquoted(part: bash.WordPart): boolean {
  return ['Literal', 'Glob', 'BraceExpansion'].includes(part.type);
}

function readExpansion(part: bash.WordPart, next: bash.WordPart | undefined, effects: Effects): void {
  const { type, text } = part;
  const isVariable = type === 'SimpleExpansion' || type === 'ParameterExpansion';
  // zsh computes what follows in brackets.
  if (isVariable && !next?.text.startsWith('[')) {
    if (text === '$?') return;
    if (VARIABLE.test(text)) {
      effects.steps.push({ kind: 'feature', text, name: 'a variable' });
      return;
    }
  }
  if ((type === 'CommandExpansion' || type === 'ProcessSubstitution') && SUBSTITUTION.test(text)) {
    if (!part.script) throw unreadable(text, 'it is incomplete');
    effects.steps.push({ kind: 'subshell', steps: [effects.readScript(part.script)] });
    return;
  }
  throw unreadable(text, `this expansion is not understood: ${QUOTE_IT}`);
}

/** Reads what stands in double quotes or in a heredoc. Returns whether all of it is text. */
export function readQuoted(
  text: string,
  parts: readonly bash.WordPart[] | undefined,
  effects: Effects,
): boolean {
  const all = parts ?? [{ type: 'Literal', text, value: text, pos: 0, end: 0 }];
  if (all.map((part) => part.text).join('') !== text) throw unreadable(text, QUOTE_IT);
  all.forEach((part, at) => {
    const next = all[at + 1];
    if (part.type !== 'Literal') readExpansion(part, next, effects);
    else if (!QUOTED.test(part.text + (next?.text[0] === '$' ? '$' : ''))) throw unreadable(text, QUOTE_IT);
  });
  return all.every(({ type }) => type === 'Literal');
}

/** Returns whether the part's value is known. */
function readPart(part: bash.WordPart, next: bash.WordPart | undefined, effects: Effects): boolean {
  if (isUnquoted(part)) {
    if (part.text.includes('\\\n')) throw unreadable(part.text, 'put a space before the backslash');
    // A final `$`, as in `grep x$`, is text.
    if (!UNQUOTED.test(next ? part.text : part.text.replace(/(?<!\\)\$$/, '')))
      throw unreadable(part.text, QUOTE_IT);
    return true;
  }
  if (part.type === 'SingleQuoted' && /^'[^']*'$/.test(part.text)) return true;
  if (part.type === 'AnsiCQuoted' && /^\$'(?:[^'\\]|\\[^c])*'$/.test(part.text)) return false;
  if (part.type === 'DoubleQuoted' && /^"[^]*"$/.test(part.text)) {
    return readQuoted(part.text.slice(1, -1), part.parts, effects);
  }
  readExpansion(part, next, effects);
  return false;
}

/** In zsh a lone `}` ends a group, even among arguments. In bash `{Z..a}` makes a backtick. */
function hasOddBraces(unquoted: string): boolean {
  let open = 0;
  for (const character of unquoted) {
    if (character === '{') open += 1;
    if (character === '}' && --open < 0) return true;
  }
  return open > 0 || /\{\D\.\.\D/.test(unquoted);
}

export function readWord(word: bash.Word, effects: Effects): Word {
  const { text, value } = word;
  const parts = word.parts ?? [{ type: 'Literal', text, value, pos: word.pos, end: word.end }];
  const unquoted = parts.map((part) => (isUnquoted(part) ? part.text.replace(/\\./gs, '_') : '_')).join('');
  if (parts.map((part) => part.text).join('') !== text || hasOddBraces(unquoted))
    throw unreadable(text, QUOTE_IT);
  const known = parts.map((part, at) => readPart(part, parts[at + 1], effects));
  return { text, value: known.every(Boolean) && !PATTERN.test(unquoted) ? value : undefined };
}
