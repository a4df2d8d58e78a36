import { isAppError, isRecord, readJson } from '@quarterdeck/base';
import type * as z from 'zod';
import { type Reading, unreadable } from './reading.js';

/** `subject` is "the file" or "line 3". */
export function parseOrRefuse(text: string, subject: string): unknown {
  try {
    return readJson(text, subject);
  } catch (error) {
    if (!isAppError(error)) throw error;
    throw unreadable(
      error.reason === 'not_json' ? `${subject} is broken or truncated JSON` : error.message.slice(0, -1),
      'Export it again, with nothing but the JSON in the file. If it is a todo.txt, add --format todotxt.',
    );
  }
}

/** The value as the schema reads it. Otherwise its first faulty field is rejected, with what that holds. */
export function checked<T>(
  schema: z.ZodType<T>,
  value: unknown,
  place: string,
  reading: Reading,
): T | undefined {
  const { data, error } = schema.safeParse(value);
  if (!error) return data;
  const { path, message } = error.issues[0]!;
  const found = path.reduce<unknown>(
    (part, key) => (isRecord(part) || Array.isArray(part) ? Reflect.get(part, key) : undefined),
    value,
  );
  const shown =
    found === undefined
      ? 'missing'
      : reading.quote(typeof found === 'string' ? found : JSON.stringify(found));
  reading.reject(place, `${path.join('.') || 'it'} is ${shown}: ${message.replace(/\.?$/, '.')}`);
  return undefined;
}
