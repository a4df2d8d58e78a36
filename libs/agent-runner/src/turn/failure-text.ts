import { messageOf, toAppError } from '@quarterdeck/base';

/** An error as a run's report carries it: one text, with the cause and then the next step. */
export function failureText(error: unknown): string {
  const explained = toAppError(error);
  return explained ? `${explained.message} ${explained.hint}` : messageOf(error);
}
