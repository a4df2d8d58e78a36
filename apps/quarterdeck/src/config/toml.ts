import { isDeepStrictEqual } from 'node:util';
import { parse, stringify, TomlError } from 'smol-toml';
import { cannotEdit, type Format } from './format.js';

const read = (text: string): Record<string, unknown> => parse(text, { integersAsBigInt: 'asNeeded' });

function tryRead(text: string): Record<string, unknown> | undefined {
  try {
    return read(text);
  } catch {
    return undefined;
  }
}

/** Each header, assignment, comment or blank line: the fewest lines that parse by themselves. */
function statementsOf(text: string): string[] {
  const statements: string[] = [];
  let open = '';
  for (const line of text.split(/(?<=\n)/)) {
    if (!tryRead((open += line))) continue;
    statements.push(open);
    open = '';
  }
  return statements;
}

const isHeader = (statement: string): boolean => statement.trimStart().startsWith('[');

/** A `#` begins a comment unless the statement reads differently without what follows it. */
function commentsIn(statement: string): string {
  const value = read(statement);
  const comments: string[] = [];
  let end = 0;
  for (const { index } of statement.matchAll(/#/g)) {
    const lineEnd = statement.indexOf('\n', index);
    if (
      index < end ||
      !isDeepStrictEqual(tryRead(statement.slice(0, index) + statement.slice(lineEnd)), value)
    )
      continue;
    comments.push(statement.slice(index, (end = lineEnd + 1)));
  }
  return comments.join('');
}

/** No TOML library keeps comments, so statements are replaced in the text. */
export const toml: Format = {
  parse(text) {
    try {
      return read(text);
    } catch (error) {
      throw error instanceof TomlError
        ? cannotEdit(`line ${error.line}: ${error.message.split('\n')[0]}`)
        : error;
    }
  },

  print: (value) => stringify(value),

  edit(text, section, name, changes) {
    const whole = text === '' || text.endsWith('\n') ? text : `${text}\n`;
    const header = `[${section}.${name}]\n`;
    const statements = statementsOf(whole);
    const start = statements.findIndex(
      (statement) => isHeader(statement) && isDeepStrictEqual(read(statement), read(header)),
    );
    if (start === -1) return `${whole}${whole && '\n'}${header}${stringify(changes)}`;
    const next = statements.findIndex((statement, index) => index > start && isHeader(statement));
    const end = next === -1 ? statements.length : next;
    const kept = statements
      .slice(start + 1, end)
      .map((statement) =>
        Object.keys(read(statement)).some((key) => key in changes) ? commentsIn(statement) : statement,
      );
    return [
      ...statements.slice(0, start + 1),
      stringify(changes).replace(/^\n$/, ''),
      ...kept,
      ...statements.slice(end),
    ].join('');
  },
};
