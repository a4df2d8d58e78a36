import {
  clip,
  isRecord,
  mapStrings,
  maskUrlPasswords,
  type Redactor,
  stripTerminalEscapes,
} from '@quarterdeck/base';
import type { Envelope, Outcome } from './outcome.js';
import { jsonBytes, MAX_REPLY_BYTES } from './paging.js';
import { renderEnvelope } from './render.js';

/** The two forms of one answer. */
export interface Reply {
  envelope: Envelope;
  text: string;
}

const MAX_MESSAGE_LENGTH = 3000;
const CUT_NOTE =
  'The reply was too large, so long texts (ending in …) or lists were cut. Ask for less at a time.';

function shorten(value: unknown, textLength: number, listLength: number): unknown {
  if (typeof value === 'string') return clip(value, textLength);
  if (Array.isArray(value))
    return value.slice(0, listLength).map((item) => shorten(item, textLength, listLength));
  if (!isRecord(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key, shorten(item, textLength, listLength)]),
  );
}

/** Texts go first, since a row with a shorter text is worth more than no row. */
function* smallerForms(data: unknown): Generator<unknown> {
  for (let length = 32_000; length >= 125; length /= 2) yield shorten(data, length, Infinity);
  for (let count = 1024; count >= 1; count /= 2) yield shorten(data, 125, count);
}

function fitting(envelope: Envelope): Reply | undefined {
  if (jsonBytes(envelope) > MAX_REPLY_BYTES) return undefined;
  const text = renderEnvelope(envelope);
  return Buffer.byteLength(text) <= MAX_REPLY_BYTES ? { envelope, text } : undefined;
}

/**
 * `data` may hold users' own text, so only known secrets are masked in it: a tool that shows a log or a
 * command masks that by shape itself. An error may quote any address.
 */
function masked<Data>(outcome: Outcome<Data>, redactor: Redactor): Outcome<Data> {
  const shown = mapStrings(redactor.maskFields(outcome), stripTerminalEscapes);
  if (!shown.error) return shown;
  const error = { ...shown.error, message: maskUrlPasswords(shown.error.message) };
  return { ...shown, message: maskUrlPasswords(shown.message), error };
}

/** Masks an outcome and bounds its size. Tools page by themselves; the cut here is the net beneath them. */
export function toReply(outcome: Outcome<Record<string, unknown>>, redactor: Redactor): Reply {
  // Masking comes before any cut, which could leave half a secret that no longer matches.
  const { status, message, data, error } = masked(outcome, redactor);
  const envelope: Envelope = {
    success: status !== 'error',
    status,
    message: clip(message, MAX_MESSAGE_LENGTH),
    ...(data && { data }),
    ...(error && { error: shorten(error, MAX_MESSAGE_LENGTH, 0) as typeof error }),
  };
  const whole = fitting(envelope);
  if (whole) return whole;

  const { data: _, ...bare } = envelope;
  const cut: Envelope = {
    ...bare,
    status: error ? 'error' : 'warning',
    message: `${bare.message} ${CUT_NOTE}`,
  };
  for (const smaller of smallerForms(data)) {
    const reply = fitting({ ...cut, data: smaller as Envelope['data'] });
    if (reply) return reply;
  }
  return { envelope: cut, text: renderEnvelope(cut) };
}
