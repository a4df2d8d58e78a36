import { MAX_VALUE_DEPTH } from './json.js';
import { createScanner, parse, visit } from 'jsonc-parser';

/** JSON with comments and trailing commas. The error never quotes the text, which may hold a key. */
export function parseJsonc(written: string): unknown {
  // Text that is pasted from a web page is often indented with no-break spaces, which the parser refuses.
  const scanner = createScanner(written);
  let text = '';
  while (text.length < written.length) {
    scanner.scan();
    const token = written.slice(text.length, scanner.getPosition());
    text += token.startsWith('"') ? token : token.replace(/[^\S\n]/g, ' ');
  }
  let depth = 0;
  const enter = (): void => {
    if (++depth > MAX_VALUE_DEPTH) throw new Error(`it is nested more than ${MAX_VALUE_DEPTH} levels deep`);
  };
  const leave = (): void => void depth--;
  const onError = (_code: unknown, _offset: number, _length: number, line: number): never => {
    throw new Error(`it is not valid JSON (line ${line + 1})`);
  };
  const options = { allowTrailingComma: true, allowEmptyContent: true };
  // The parser recurses and goes on after errors, so a first pass stops at the limit or at the first error.
  visit(
    text,
    { onObjectBegin: enter, onArrayBegin: enter, onObjectEnd: leave, onArrayEnd: leave, onError },
    options,
  );
  const content: unknown = parse(text, [], options);
  return content === undefined ? {} : content;
}
