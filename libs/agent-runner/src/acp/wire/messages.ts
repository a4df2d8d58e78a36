import type { AnyMessage } from '@agentclientprotocol/sdk/unstable';
import { isAppError, isRecord, MAX_VALUE_DEPTH, parseJson, readJson } from '@quarterdeck/base';
import { limitNesting } from './limit-nesting.js';

const INTERNAL_ERROR = -32603;
const MESSAGE_START = /\{\s*"(?:jsonrpc|id|method)"/;

type Message = Record<string, unknown>;

function parse(text: string): unknown {
  try {
    return readJson(text, 'The message', MAX_VALUE_DEPTH);
  } catch (error) {
    return isAppError(error) && error.reason === 'too_deep' ? parseJson(limitNesting(text)) : undefined;
  }
}

const isMessage = (value: unknown): value is Message =>
  isRecord(value) && ('jsonrpc' in value || typeof value.method === 'string' || isBareResponse(value));

/** A log line in JSON may have an `id` or an `error` too, so without `jsonrpc` nothing else may be there. */
const isBareResponse = (value: Message): boolean =>
  'id' in value &&
  Object.keys(value).length > 1 &&
  Object.keys(value).every((key) => ['id', 'result', 'error'].includes(key));

/** The JSON-RPC messages in a line of an agent's output, which may be a batch, have noise around it, or be noise. */
export function messagesIn(line: string): Message[] {
  const value =
    parse(line) ?? parse(line.slice(Math.max(0, line.search(MESSAGE_START)), line.lastIndexOf('}') + 1));
  return (Array.isArray(value) ? (value as unknown[]) : [value]).filter(isMessage);
}

function errorOf(error: unknown): { code: number; message: string; data?: unknown } {
  const { code, message, data } = isRecord(error) ? error : { message: error, code: null, data: undefined };
  return {
    code: Number.isInteger(Number(code ?? NaN)) ? Number(code) : INTERNAL_ERROR,
    message: typeof message === 'string' ? message : JSON.stringify(error),
    data,
  };
}

/**
 * A response in the strict form that the SDK takes, or undefined if it answers none of our open requests.
 * An error without an id is taken for the newest, which would otherwise wait for ever.
 */
export function repairedResponse(
  { id, result, error }: Message,
  openIds: Set<number>,
): AnyMessage | undefined {
  const known =
    id == null
      ? error != null && [...openIds].at(-1)
      : [...openIds].find((open) => open === id || `${open}` === id);
  if (typeof known !== 'number') return undefined;
  openIds.delete(known);
  return error
    ? { jsonrpc: '2.0', id: known, error: errorOf(error) }
    : { jsonrpc: '2.0', id: known, result: result ?? {} };
}
