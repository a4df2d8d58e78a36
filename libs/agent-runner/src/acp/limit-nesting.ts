import { MAX_VALUE_DEPTH } from '@quarterdeck/base';

const LEFT_OUT = Buffer.from(JSON.stringify(`[left out: nested more than ${MAX_VALUE_DEPTH} levels deep]`));
const [NEWLINE, QUOTE, BACKSLASH, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] =
  Buffer.from('\n"\\[]{}');

/**
 * Replaces whatever is nested too deeply in a stream of JSON lines by a text that says so. The SDK parses an
 * agent's messages itself, so the limit is applied to the bytes. Refusing the whole message would lose the
 * turn over one tool's input, or leave the agent waiting for an answer.
 */
export function limitNesting(): TransformStream<Uint8Array, Uint8Array> {
  let [depth, isInString, isEscaped] = [0, false, false];
  return new TransformStream({
    transform(chunk, output) {
      // Where the bytes begin that are kept and not yet passed on. It has no meaning within a deep part.
      let start = 0;
      for (let at = 0; at < chunk.length; at++) {
        const byte = chunk[at];
        if (byte === NEWLINE) {
          if (depth > MAX_VALUE_DEPTH) start = at;
          [depth, isInString, isEscaped] = [0, false, false];
        } else if (isInString) {
          isInString = isEscaped || byte !== QUOTE;
          isEscaped = !isEscaped && byte === BACKSLASH;
        } else if (byte === QUOTE) {
          isInString = true;
        } else if (byte === OPEN_LIST || byte === OPEN_OBJECT) {
          if (depth++ === MAX_VALUE_DEPTH)
            output.enqueue(Buffer.concat([chunk.subarray(start, at), LEFT_OUT]));
        } else if (byte === CLOSE_LIST || byte === CLOSE_OBJECT) {
          if (--depth === MAX_VALUE_DEPTH) start = at + 1;
        }
      }
      if (depth <= MAX_VALUE_DEPTH) output.enqueue(chunk.subarray(start));
    },
  });
}
