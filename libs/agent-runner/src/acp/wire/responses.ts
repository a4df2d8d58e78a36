import type { AnyMessage } from '@agentclientprotocol/sdk/unstable';
import { isRecord } from '@quarterdeck/base';
import type { Message } from './message-finder.js';

const INTERNAL_ERROR = -32603;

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
 * One without an id is taken for the newest, which would otherwise wait for ever.
 */
export function repairedResponse(
  { id, result, error }: Message,
  openIds: Set<number>,
): AnyMessage | undefined {
  const known =
    id == null
      ? (error ?? result) != null && [...openIds].at(-1)
      : [...openIds].find((open) => open === id || `${open}` === id);
  if (typeof known !== 'number') return undefined;
  openIds.delete(known);
  return error
    ? { jsonrpc: '2.0', id: known, error: errorOf(error) }
    : { jsonrpc: '2.0', id: known, result: result ?? {} };
}
