import { Writable } from 'node:stream';
import { AppError, systemCode, type TextSink, unlessAborted } from '@quarterdeck/base';

const CHUNK_LENGTH = 65_536;

function write(sink: TextSink, text: string): Promise<void> {
  if (!(sink instanceof Writable)) return Promise.resolve(void sink.write(text));
  return new Promise((done, fail) => sink.write(text, (error) => (error ? fail(error) : done())));
}

/**
 * Writes all parts, waiting for a slow reader, and gives their size in bytes. For other commands a reader
 * that leaves is no failure, but half a backup is one.
 */
export async function writeWhole(
  sink: TextSink,
  parts: Iterable<string>,
  signal: AbortSignal,
): Promise<number> {
  let chunk = '';
  let bytes = 0;
  const flush = async (): Promise<void> => {
    await unlessAborted(write(sink, chunk), signal).catch((cause: unknown) => {
      throw new AppError(
        'unavailable',
        `The export is incomplete: its output broke off (${systemCode(cause) ?? 'interrupted'}).`,
        {
          hint: 'Export again, to a file or to a program that reads it all.',
          cause,
        },
      );
    });
    bytes += Buffer.byteLength(chunk);
    chunk = '';
  };
  for (const part of parts) {
    chunk += part;
    if (chunk.length >= CHUNK_LENGTH) await flush();
  }
  await flush();
  return bytes;
}
