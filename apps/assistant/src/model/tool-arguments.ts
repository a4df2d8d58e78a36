import { AppError, isAppError, isRecord, MAX_VALUE_DEPTH, readJson } from '@quarterdeck/base';
import { MAX_REQUEST_BYTES, tooLarge } from '@quarterdeck/http';

const SUBJECT = "The call's input";

/** The arguments that the model wrote for a call, or why they cannot be used. */
export function readArguments(text: string): Record<string, unknown> | AppError {
  if (Buffer.byteLength(text) > MAX_REQUEST_BYTES) return tooLarge(SUBJECT);
  try {
    const value = readJson(text, SUBJECT, MAX_VALUE_DEPTH);
    if (isRecord(value)) return value;
  } catch (error) {
    if (isAppError(error) && error.reason === 'too_deep') return error;
  }
  return new AppError('invalid_input', 'The arguments are no JSON object.', { hint: 'Correct the call.' });
}

/** The text itself if it is usable, else `{}`: the SDK would parse it without limits, and Gemini would refuse it. */
export const usableArguments = (text: string): string => (isAppError(readArguments(text)) ? '{}' : text);
