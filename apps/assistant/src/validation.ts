import { AppError } from '@quarterdeck/base';
import type * as z from 'zod';

export function invalidRequest({ issues }: z.core.$ZodError): AppError {
  const problems = issues
    .slice(0, 5)
    .map(({ path, message }) => `${path.join('.') || 'The body'}: ${message}.`);
  return new AppError('invalid_input', problems.join(' '), { hint: 'See /docs for what is accepted.' });
}

/** For a value that no route's own schema has checked, such as a WebSocket's message. */
export function validate<Shape extends z.ZodType>(shape: Shape, value: unknown): z.output<Shape> {
  const { data, error } = shape.safeParse(value);
  if (error) throw invalidRequest(error);
  return data;
}
