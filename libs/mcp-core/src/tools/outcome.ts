import {
  type AppError,
  countOf,
  ERROR_CODES,
  type ErrorBody,
  listSome,
  maskUrlPasswords,
  toAppError,
} from '@quarterdeck/base';
import * as z from 'zod';

/** What a handler returns. */
export interface Outcome<Data> {
  status: 'ok' | 'warning' | 'error';
  message: string;
  data?: Data;
  error?: ErrorBody;
}

/** What a caller receives as `structuredContent`. */
export interface Envelope<Data = Record<string, unknown>> extends Outcome<Data> {
  success: boolean;
}

export function ok<Data>(message: string, data: Data): Outcome<Data> {
  return { status: 'ok', message, data };
}

/** Done, but the caller should read the message. A wait that runs out is one; say what to call next. */
export function warning<Data>(message: string, data: Data): Outcome<Data> {
  return { status: 'warning', message, data };
}

/** A failure that still has facts to report. Without any, throw the error instead. */
export function failed<Data>(error: AppError, data?: Data): Outcome<Data> {
  return { status: 'error', message: error.message, data, error: error.toBody() };
}

export const ErrorSchema = z.object({
  code: z.enum(ERROR_CODES),
  message: z.string(),
  hint: z.string(),
  retryable: z.boolean(),
});

/** One target's row in `data.results`. Extend it with the tool's own fields. */
export const ResultRow = z.object({
  name: z.string(),
  success: z.boolean(),
  status: z.enum(['ok', 'warning', 'error']),
  message: z.string(),
  error: ErrorSchema.optional(),
});
export type ResultRow = z.output<typeof ResultRow>;

/** The row of a target that was handled. */
export function resultRow(name: string, message: string, status: 'ok' | 'warning' = 'ok'): ResultRow {
  return { name, success: true, status, message };
}

/** The row of a target that failed. Anything but an AppError is our own fault, and is thrown on. */
export function failedRow(name: string, thrown: unknown): ResultRow {
  const error = toAppError(thrown);
  if (!error) throw thrown;
  // An error may quote any address, and a reply's data is not masked by shape.
  const message = maskUrlPasswords(error.message);
  return { name, success: false, status: 'error', message, error: { ...error.toBody(), message } };
}

/**
 * The outcome of an action on several targets: an error, with its rows, if any of them failed.
 *
 * @example fromRows({ results }, { verb: 'Stopped', noun: 'process', plural: 'processes' })
 */
export function fromRows<Data extends { results: ResultRow[] }>(
  data: Data,
  { verb, noun, plural }: { verb: string; noun: string; plural?: string },
): Outcome<Data> {
  const { results } = data;
  const failures = results.filter((row) => !row.success);
  const warnings = results.filter((row) => row.status === 'warning');
  const total = countOf(results.length, noun, plural);
  const namesOf = (rows: ResultRow[]): string =>
    listSome(
      rows.map((row) => row.name),
      10,
    );

  let message = `${verb} ${total}.`;
  if (results.length === 1) message = results[0]!.message;
  else if (failures.length > 0) {
    message = `${verb} ${results.length - failures.length} of ${total}. Failed: ${namesOf(failures)}.`;
  } else if (warnings.length > 0) message = `Handled ${total}. Read the rows of ${namesOf(warnings)}.`;

  const cause = failures[0]?.error;
  if (!cause) return { status: warnings.length > 0 ? 'warning' : 'ok', message, data };
  const retryable = failures.every((row) => row.error?.retryable);
  return { status: 'error', message, data, error: { ...cause, message, retryable } };
}
