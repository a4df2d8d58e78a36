import { randomUUID } from 'node:crypto';
import type { Principal } from '@quarterdeck/auth';
import { AppError, timeZoneNamed } from '@quarterdeck/base';
import * as z from 'zod';

/** What the HTTP or WebSocket edge has established about a request. */
export interface Caller {
  principal: Principal;
  requestId: string;
  /** The span under which the request's work goes. */
  traceparent?: string;
}

export interface TurnRequest extends Caller {
  threadId: string;
  timeZone: string;
  model: string;
}

export const RequestId = z.string().regex(/^[!-~]{1,128}$/, 'must be 1 to 128 visible ASCII characters');

const THREAD_ID = /^\P{Cc}{1,128}$/u;

export const ChatBody = z.object({
  message: z.string().describe('Control characters are dropped. Line breaks and indentation stay.'),
  request_id: RequestId.nullish(),
  thread_id: z
    .string()
    .regex(THREAD_ID, 'must be 1 to 128 characters')
    // The OpenAPI generator would leave the flag in the pattern.
    .meta({ pattern: THREAD_ID.source })
    .nullish()
    .describe('Continues that thread, or begins it.'),
  escalate: z
    .boolean()
    .nullish()
    .describe('Has the stronger model answer this turn, as does a message that opens with /escalate.'),
  time_zone: z
    .string()
    .nullish()
    .describe(
      "An IANA name. By default the service's. A tool that takes time_zone gets it, unless the model names one.",
    ),
  accumulated: z.boolean().nullish().describe('False leaves that field out of each response_delta.'),
});
export type ChatBody = z.output<typeof ChatBody>;

export const RetryBody = ChatBody.pick({ request_id: true, escalate: true, time_zone: true });
export type RetryBody = z.output<typeof RetryBody>;

export const ApprovalBody = z.object({ approved: z.boolean() });

/** Only an opening request counts, so that neither "don't use…" nor quoted text spends the person's money. */
const ASKS_FOR_STRONGER = /^(\/escalate\b|(please,? )?(use|ask) (the|a|your) stronger model\b)/i;

const invalid = (message: string, hint: string, reason?: string): AppError =>
  new AppError('invalid_input', message, { hint, reason });

/** A message that white space makes this many times longer than the limit loses its layout. */
const MAX_PADDING = 10;

/** The first line keeps its indentation, which may make it code. */
const withoutBlankEdges = (text: string): string =>
  text.slice(text.lastIndexOf('\n', text.search(/\S/)) + 1).trimEnd();

interface Defaults {
  timeZone: string;
  maxLength: number;
  models: { usual: string; stronger: string | undefined };
}

export function toTurnRequest(
  given: ChatBody,
  { principal, requestId, traceparent }: Caller,
  { maxLength, models, ...defaults }: Defaults,
): TurnRequest & { message: string } {
  const typed = given.message.replace(/(?!\s)\p{Cc}/gu, '').replace(/\r\n?/g, '\n');
  // A run of white space counts as one character.
  const words = typed.replace(/\s+/g, ' ').trim();
  if (words === '') throw invalid('The message is blank.', 'Write something.');
  if (words.length > 2 * maxLength || [...words].length > maxLength)
    throw invalid(
      `The message is longer than ${maxLength} characters.`,
      'Shorten it, or raise MAX_INPUT_LENGTH.',
    );
  const timeZone =
    given.time_zone && given.time_zone !== defaults.timeZone
      ? timeZoneNamed(given.time_zone)
      : defaults.timeZone;
  if (!timeZone)
    throw invalid('time_zone must be a time zone such as Europe/Berlin.', 'Correct it, or leave it out.');
  const model = (given.escalate ?? ASKS_FOR_STRONGER.test(words)) ? models.stronger : models.usual;
  if (!model)
    throw invalid(
      'No stronger model is set up.',
      'Set GEMINI_ESCALATION_MODEL, or ask without it.',
      'no_escalation_model',
    );
  return {
    message: typed.length > MAX_PADDING * maxLength ? words : withoutBlankEdges(typed),
    timeZone,
    model,
    principal,
    traceparent,
    requestId: given.request_id ?? requestId,
    threadId: given.thread_id ?? `thread_${randomUUID()}`,
  };
}
