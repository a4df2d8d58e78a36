import { AppError, isRecord } from '@quarterdeck/base';
import * as z from 'zod';

/** One item of a 422's `detail`, in the shape that clients of this API expect. */
interface FieldError {
  type: string;
  loc: PropertyKey[];
  msg: string;
  input: unknown;
  ctx?: object;
}

const MAX_FIELD_ERRORS = 20;
const MAX_ECHO_LENGTH = 1000;
/** Zod describes every bad item of a list, and a body can hold two million. */
const MAX_DESCRIBED_ITEMS = 1000;

function malformed(fields: FieldError[]): AppError {
  return new AppError('invalid_input', fields.map(({ loc, msg }) => `${loc.join('.')}: ${msg}`).join('; '), {
    hint: 'Correct the request and send it again.',
    reason: 'malformed_request',
    details: { fields },
  });
}

export const malformedBody = (msg: string): AppError =>
  malformed([{ type: 'json_invalid', loc: ['body'], msg, input: {} }]);

export function validate<T>(schema: z.ZodType<T>, place: 'body' | 'query', input: unknown): T {
  if (z.validate(schema, input)) return schema.parse(input);
  const { error } = schema.safeParse(withShortLists(input), { reportInput: true });
  if (!error) throw malformedBody(`A list has a bad item after its first ${MAX_DESCRIBED_ITEMS}`);
  throw malformed(error.issues.slice(0, MAX_FIELD_ERRORS).map((issue) => describe(issue, place, input)));
}

function withShortLists(value: unknown): unknown {
  if (Array.isArray(value)) return value.slice(0, MAX_DESCRIBED_ITEMS);
  if (!isRecord(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, withShortLists(item)]));
}

function describe(issue: z.core.$ZodIssue, place: string, whole: unknown): FieldError {
  const loc = [place, ...issue.path];
  if (issue.input === undefined) return { type: 'missing', loc, msg: 'Field required', input: echo(whole) };
  const input = echo(issue.input);
  if (issue.code !== 'invalid_value') return { type: issue.code, loc, msg: issue.message, input };
  const expected = issue.values.map((value) => `'${String(value)}'`).join(', ');
  return { type: 'enum', loc, msg: `Input should be one of ${expected}`, input, ctx: { expected } };
}

function echo(input: unknown): unknown {
  return isLongerThan(MAX_ECHO_LENGTH, input) ? '(too large to repeat)' : input;
}

/** Roughly as JSON, but it stops counting at the limit. Each level counts as 10, so a deep value is long too. */
function isLongerThan(limit: number, value: unknown): boolean {
  let left = limit;
  const exceeds = (item: unknown): boolean => {
    if (typeof item !== 'object' || item === null) return (left -= String(item).length + 3) < 0;
    if ((left -= 10) < 0) return true;
    if (Array.isArray(item)) return item.some(exceeds);
    return Object.keys(item).some((key) => exceeds(key) || exceeds(Reflect.get(item, key)));
  };
  return exceeds(value);
}
