import type { ContentfulStatusCode } from 'hono/utils/http-status';

interface Explanation {
  detail?: string;
  validations?: { field: string; detail: string }[];
  spent_micros?: number;
  limit_micros?: number;
  resets_at?: string;
}

/** An error answer in Coder's shape. */
export class Refusal extends Error {
  constructor(
    readonly status: ContentfulStatusCode,
    message: string,
    readonly explanation: Explanation = {},
  ) {
    super(message);
  }
}

export function invalid(message: string, field: string, detail: string): Refusal {
  return new Refusal(400, message, { validations: [{ field, detail }] });
}

export function found<T>(value: T | undefined): T {
  if (value === undefined)
    throw new Refusal(404, 'Resource not found or you do not have access to this resource');
  return value;
}
