import { randomUUID } from 'node:crypto';
import { timeZoneNamed } from '@quarterdeck/base';
import * as z from 'zod';
import { Refusal } from '../errors.js';

export interface TurnRequest {
  message: string;
  requestId: string;
  threadId: string;
  timeZone: string;
  model: string;
}

export const RequestId = z.string().regex(/^[!-~]{1,128}$/, 'must be 1 to 128 visible ASCII characters');

export const ChatBody = z.object({
  message: z.string().describe('Control characters are dropped, and white space is collapsed.'),
  request_id: RequestId.nullish(),
  thread_id: z
    .string()
    .regex(/^\P{Cc}{1,128}$/u, 'must be 1 to 128 characters')
    .nullish()
    .describe('Continues that thread, or begins it.'),
  escalate: z.boolean().nullish().describe('Has the stronger model answer this turn.'),
  time_zone: z.string().nullish().describe("An IANA name. By default the service's."),
});

export const ApprovalBody = z.object({ approved: z.boolean() });

/** Only an opening request counts, so that neither "don't use…" nor quoted text spends the person's money. */
const ASKS_FOR_STRONGER = /^(\/escalate\b|(please,? )?(use|ask) (the|a|your) stronger model\b)/i;

const invalid = (message: string): Refusal => new Refusal(422, 'INVALID_REQUEST', message);

export function parseBody<Shape extends z.ZodType>(shape: Shape, body: unknown): z.output<Shape> {
  const { data, error } = shape.safeParse(body);
  if (!error) return data;
  throw invalid(
    error.issues
      .slice(0, 5)
      .map(({ path, message }) => `${path.join('.') || 'The body'}: ${message}.`)
      .join(' '),
  );
}

interface Defaults {
  requestId: string;
  timeZone: string;
  maxLength: number;
  models: { usual: string; stronger: string | undefined };
}

export function toTurnRequest(body: unknown, { maxLength, models, ...defaults }: Defaults): TurnRequest {
  const given = parseBody(ChatBody, body);
  const message = given.message
    .replace(/(?!\s)\p{Cc}/gu, '')
    .replace(/\s+/g, ' ')
    .trim();
  if (message === '') throw invalid('The message is blank.');
  if (message.length > 2 * maxLength || [...message].length > maxLength)
    throw invalid(
      `The message is longer than ${maxLength} characters. Shorten it, or raise MAX_INPUT_LENGTH.`,
    );
  const timeZone =
    given.time_zone && given.time_zone !== defaults.timeZone
      ? timeZoneNamed(given.time_zone)
      : defaults.timeZone;
  if (!timeZone) throw invalid('time_zone must be a time zone such as Europe/Berlin.');
  const model = (given.escalate ?? ASKS_FOR_STRONGER.test(message)) ? models.stronger : models.usual;
  if (!model)
    throw new Refusal(
      422,
      'NO_ESCALATION_MODEL',
      'No stronger model is set up. Set GEMINI_ESCALATION_MODEL, or ask without it.',
    );
  return {
    message,
    timeZone,
    model,
    requestId: given.request_id ?? defaults.requestId,
    threadId: given.thread_id ?? `thread_${randomUUID()}`,
  };
}
