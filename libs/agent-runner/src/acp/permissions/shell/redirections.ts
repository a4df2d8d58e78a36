import type * as bash from 'unbash';
import { unreadable } from './steps.js';
import { type Effects, readQuoted, readWord } from './words.js';

const NO_FILES = ['/dev/null', '/dev/stdout', '/dev/stderr'];
/** Input goes only to descriptor 0: a file that is open as 1 could be opened again, for writing, as /dev/stdout. */
const OPERATOR = /^(?:0?(?:<|<<-?|<<<)|\d?(?:>[>|&]?|<>)|&>>?)[ \t]*$/;
const DELIMITER = /^(?:\\?\w[\w.-]*|'\w[\w. -]*'|"\w[\w. -]*")$/;
/** What zsh takes for a part of the operator, as in `>!`, or for the glob `<1-9>`. */
const ZSH_SYNTAX = /^!|^\d*-\d*$/;

/** Returns whether all of it is text. */
function readHeredoc(heredoc: bash.HereDoc, source: string, effects: Effects): boolean {
  const { delimiter, body, closing } = heredoc;
  const text = source.slice(heredoc.pos, heredoc.end);
  if (!delimiter || !DELIMITER.test(delimiter.text)) throw unreadable(text, "use a delimiter such as 'EOF'");
  if (!closing) throw unreadable(text, 'end the heredoc with its delimiter, alone on a line');
  if (source.indexOf('\n', heredoc.end) !== body.pos - 1)
    throw unreadable(text, 'begin its text on the next line');
  if (delimiter.quoted) return true;
  if (source.slice(body.pos, closing.end).includes('\\\n'))
    throw unreadable(text, 'put the delimiter in quotes');
  return readQuoted(body.text, body.parts, effects);
}

function readTarget({ operator }: bash.Redirect, target: bash.Word, text: string, effects: Effects): void {
  if (operator === '>&') {
    // bash expands a file's name twice here.
    if (!/^[12-]$/.test(target.text)) throw unreadable(text, 'use >&1, >&2 or > FILE 2>&1');
    return;
  }
  const file = readWord(target, effects).value;
  if (!file || ZSH_SYNTAX.test(target.text))
    throw unreadable(text, 'name the file in full, in single quotes');
  if (/^\/dev\/(?:tcp|udp)\//.test(file)) throw unreadable(text, 'it is a network connection, not a file');
  if (operator.startsWith('<') ? file === '/dev/null' : NO_FILES.includes(file)) return;
  if (operator.includes('<')) effects.steps.push({ kind: 'read', text, file });
  if (operator.includes('>')) effects.steps.push({ kind: 'edit', text, file });
}

/** Returns whether it is a heredoc in which nothing is expanded. */
export function readRedirection(node: bash.Redirection, source: string, effects: Effects): boolean {
  const text = source.slice(node.pos, node.end);
  const operand = node.type === 'HereDoc' ? node.delimiter : node.target;
  if (!operand || !OPERATOR.test(source.slice(node.pos, operand.pos))) {
    throw unreadable(text, 'this redirection is not understood');
  }
  if (node.type === 'HereDoc') return readHeredoc(node, source, effects);
  if (node.type === 'HereString') readWord(operand as bash.Word, effects);
  else readTarget(node, operand as bash.Word, text, effects);
  return false;
}
