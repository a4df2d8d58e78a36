import type { IncomingMessage } from 'node:http';
import { AppError, readJson } from '@quarterdeck/base';

/** @limit A request or message, whichever way it comes in. A larger one is refused, over HTTP with 413; a WebSocket closes. */
export const MAX_REQUEST_BYTES = 4 * 1024 * 1024;

export function tooLarge(subject: string): AppError {
  return new AppError('limit_exceeded', `${subject} is over 4 MB.`, {
    hint: 'Send less at a time.',
    reason: 'too_large',
  });
}

/** A message's text. Bytes that are not UTF-8 are refused, since replacing them would store other text. */
export function decodeMessage(bytes: Uint8Array, subject: string): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch (cause) {
    const options = { hint: 'Send it as UTF-8.', reason: 'not_json', cause };
    throw new AppError('invalid_input', `${subject} is not UTF-8.`, options);
  }
}

/** The excess of a large body is read and dropped, up to a point, so that the client gets our answer. */
async function readBytes(incoming: IncomingMessage): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  await new Promise((resolve, reject) => {
    incoming.once('end', resolve).once('error', reject);
    incoming.on('data', (chunk: Buffer) => {
      if ((size += chunk.length) <= MAX_REQUEST_BYTES) chunks.push(chunk);
      else if (size > 4 * MAX_REQUEST_BYTES) resolve(undefined);
    });
  });
  if (size > MAX_REQUEST_BYTES) throw tooLarge('The body');
  return Buffer.concat(chunks);
}

/**
 * A request's JSON, within the limits on size and nesting. The error's reason is `too_large`, `too_deep` or
 * `not_json`. With `ifEmpty`, a request without a body gives that.
 */
export async function readJsonBody(incoming: IncomingMessage, ifEmpty?: object): Promise<unknown> {
  const text = decodeMessage(await readBytes(incoming), 'The body');
  return ifEmpty && text.trim() === '' ? ifEmpty : readJson(text, 'The body');
}
