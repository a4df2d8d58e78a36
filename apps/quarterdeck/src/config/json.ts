import {
  applyEdits,
  createScanner,
  findNodeAtLocation,
  modify,
  parse,
  parseTree,
  type ParseError,
  printParseErrorCode,
} from 'jsonc-parser';
import { cannotEdit, type Format } from './format.js';

/** Cuts out one key and a comma. The library's own removal takes the comments around it too. */
function remove(text: string, place: string[]): string {
  const property = findNodeAtLocation(parseTree(text)!, place)?.parent;
  const siblings = property?.parent?.children;
  if (!property || !siblings) return text;
  const commaAfter = ({ offset, length }: typeof property): number | undefined => {
    const scanner = createScanner(text, true);
    scanner.setPosition(offset + length);
    scanner.scan();
    return text[scanner.getTokenOffset()] === ',' ? scanner.getTokenOffset() : undefined;
  };
  const previous = siblings[siblings.indexOf(property) - 1];
  const comma = commaAfter(property) ?? (previous && commaAfter(previous));
  const cuts = [property, ...(comma === undefined ? [] : [{ offset: comma, length: 1 }])];
  return applyEdits(
    text,
    cuts.map(({ offset, length }) => ({ offset, length, content: '' })),
  );
}

/** JSON with comments and trailing commas, as editors allow. */
export const json: Format = {
  parse(text) {
    const errors: ParseError[] = [];
    const value: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
    const [first] = errors;
    if (first)
      throw cannotEdit(
        `line ${text.slice(0, first.offset).split('\n').length}: ${printParseErrorCode(first.error)}`,
      );
    return value === undefined ? {} : value;
  },

  print: (value) => `${JSON.stringify(value, null, 2)}\n`,

  edit(text, section, name, changes) {
    const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
    const formattingOptions = { insertSpaces: !indent.startsWith('\t'), tabSize: indent.length, eol: '\n' };
    // A new key goes first: at the end it would come between the last one and that one's comment.
    const options = { formattingOptions, getInsertionIndex: () => 0 };
    const start = parse(text) === undefined ? `${text.trimEnd()}\n{}\n`.trimStart() : text;
    return Object.entries(changes)
      .reverse()
      .reduce(
        (edited, [key, value]) =>
          value === undefined
            ? remove(edited, [section, name, key])
            : applyEdits(edited, modify(edited, [section, name, key], value, options)),
        start,
      );
  },
};
