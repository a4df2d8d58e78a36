import { isAppError, isRecord, MAX_VALUE_DEPTH, parseJson, readJson } from '@quarterdeck/base';
import { limitNesting } from './limit-nesting.js';

export type Message = Record<string, unknown>;

const MESSAGE_START = /\{\s*"(?:jsonrpc|id|method|params|result|error)"/g;
/** Bounds the work on a line of noise, since each try may read to its end. */
const MOST_FAILED_TRIES = 20;
const MAX_INDENTED_LENGTH = 4_000_000;

function parse(text: string): unknown {
  try {
    return readJson(text, 'The message', MAX_VALUE_DEPTH);
  } catch (error) {
    return isAppError(error) && error.reason === 'too_deep' ? parseJson(limitNesting(text)) : undefined;
  }
}

const isMessage = (value: unknown): value is Message =>
  isRecord(value) && ('jsonrpc' in value || isBareCall(value) || isBareResponse(value));

// A log line in JSON may have a `method`, an `id` or an `error` too, so without `jsonrpc` nothing else may be there.
const hasOnly = (value: Message, ...keys: string[]): boolean =>
  Object.keys(value).every((key) => keys.includes(key));
const isBareCall = (value: Message): boolean =>
  typeof value.method === 'string' && hasOnly(value, 'id', 'method', 'params');
const isBareResponse = (value: Message): boolean =>
  'id' in value && Object.keys(value).length > 1 && hasOnly(value, 'id', 'result', 'error');

/** Just past the brace that closes the object at `start`, or the end of the text. */
function endOfObject(text: string, start: number): number {
  for (let at = start, depth = 0, isInString = false; at < text.length; at++) {
    const char = text[at];
    if (char === '"') isInString = !isInString;
    else if (isInString) at += Number(char === '\\');
    else if (char === '{') depth++;
    else if (char === '}' && --depth === 0) return at + 1;
  }
  return text.length;
}

/** The JSON-RPC messages in a text, which may be a batch, hold several, have noise around them, or be noise. */
export function messagesIn(text: string): Message[] {
  const whole = parse(text);
  if (whole !== undefined) return (Array.isArray(whole) ? (whole as unknown[]) : [whole]).filter(isMessage);
  const messages: Message[] = [];
  const starts = new RegExp(MESSAGE_START);
  for (
    let failed = 0, start;
    failed < MOST_FAILED_TRIES && (start = starts.exec(text)?.index) !== undefined;
  ) {
    const end = endOfObject(text, start);
    const value = parse(text.slice(start, end));
    if (value === undefined) failed++;
    else starts.lastIndex = end;
    if (isMessage(value)) messages.push(value);
  }
  return messages;
}

/** Whether a text holds a message, and none that is still arriving. */
export function endsInMessage(text: string): boolean {
  const starts = new RegExp(MESSAGE_START);
  for (let start; (start = starts.exec(text)?.index) !== undefined;) {
    starts.lastIndex = endOfObject(text, start);
    if (parse(text.slice(start, starts.lastIndex)) === undefined) return false;
  }
  return messagesIn(text).length > 0;
}

/** Finds messages line by line, including one that is indented over several lines. */
export class MessageFinder {
  private indented: string | undefined;

  /** Undefined while a message may still be under way. */
  read(line: string): Message[] | undefined {
    const { indented } = this;
    this.indented = undefined;
    if (indented !== undefined && line.startsWith('}')) return messagesIn(indented + line);
    if (indented !== undefined && /^\s/.test(line) && indented.length < MAX_INDENTED_LENGTH)
      this.indented = indented + line;
    else if (/^\{\s*$/.test(line)) this.indented = line;
    return this.indented === undefined ? messagesIn(line) : undefined;
  }
}
