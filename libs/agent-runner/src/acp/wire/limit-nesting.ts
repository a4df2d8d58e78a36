import { MAX_VALUE_DEPTH } from '@quarterdeck/base';

const LEFT_OUT = JSON.stringify(`[left out: nested more than ${MAX_VALUE_DEPTH} levels deep]`);

/**
 * Replaces whatever is nested too deeply in a JSON text by a text that says so. Refusing the whole message
 * would lose the turn over one tool's input, or leave the agent waiting for an answer.
 */
export function limitNesting(json: string): string {
  let [kept, start, depth] = ['', 0, 0];
  for (let at = 0, isInString = false; at < json.length; at++) {
    const char = json[at];
    if (char === '"') isInString = !isInString;
    else if (isInString) at += Number(char === '\\');
    else if (char === '[' || char === '{') {
      if (depth++ === MAX_VALUE_DEPTH) kept += json.slice(start, at) + LEFT_OUT;
    } else if ((char === ']' || char === '}') && --depth === MAX_VALUE_DEPTH) start = at + 1;
  }
  return depth > MAX_VALUE_DEPTH ? kept : kept + json.slice(start);
}
