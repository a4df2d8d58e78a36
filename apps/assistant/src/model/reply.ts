import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import { modelError } from './errors.js';

export interface ModelCall {
  id: string;
  name: string;
  /** The text that the model wrote, which need not be JSON. */
  arguments: string;
  /** Gemini's signature, which must come back on the same call. */
  extra_content?: unknown;
}

const CallDelta = z.object({
  id: z.string().nullish(),
  index: z.number().nullish(),
  function: z.object({ name: z.string().nullish(), arguments: z.string().nullish() }).nullish(),
  extra_content: z.unknown().optional(),
});
type CallDelta = z.output<typeof CallDelta>;

/** The fields that are read from one event of the model's stream. */
export const Chunk = z.object({
  choices: z
    .array(
      z.object({
        delta: z
          .object({ content: z.string().nullish(), tool_calls: z.array(CallDelta).nullish() })
          .nullish(),
        finish_reason: z.string().nullish(),
      }),
    )
    .nullish(),
});
export type Chunk = z.output<typeof Chunk>;

/** Puts calls together from deltas whose `index` and `id` cannot be trusted. */
export function assembleCalls(deltas: CallDelta[]): ModelCall[] {
  const calls: (ModelCall & Pick<CallDelta, 'index'>)[] = [];
  let early: unknown;
  for (const { id, index, function: part, extra_content } of deltas) {
    const sameId = id ? calls.findLast((call) => call.id === id) : undefined;
    const last = calls.at(-1);
    // An id can come ahead of its name.
    const isNew = part?.name ? !last || last.name !== '' : Boolean(id && !sameId);
    if (isNew) calls.push({ id: id ?? '', index, name: '', arguments: '' });
    const call =
      isNew || part?.name ? calls.at(-1) : (sameId ?? calls.findLast((each) => each.index === index) ?? last);
    if (!call) {
      early = extra_content ?? early;
      continue;
    }
    call.name ||= part?.name ?? '';
    call.arguments += part?.arguments ?? '';
    call.extra_content ??= extra_content;
  }
  // Of parallel calls only the first is signed, wherever in the stream its signature comes.
  if (calls[0]) calls[0].extra_content ??= early ?? calls.map((call) => call.extra_content).find(Boolean);
  return calls.map(({ name, arguments: text, extra_content }, position) => ({
    // Gemini's own ids can be empty or repeat within a thread.
    id: `call_${randomUUID().replaceAll('-', '')}`,
    name: name.replace(/[^\w-]/g, '_').slice(0, 64) || 'unnamed',
    arguments: text.trim() || '{}',
    ...(extra_content !== undefined &&
      (position === 0 || extra_content !== calls[0]?.extra_content) && { extra_content }),
  }));
}

/** Yields a reply's text as it comes, and returns its calls. A reply that is cut or empty is a failure. */
export async function* readReply(chunks: AsyncIterable<Chunk>): AsyncGenerator<string, ModelCall[]> {
  const deltas: CallDelta[] = [];
  let hasText = false;
  let reason: string | undefined;
  for await (const chunk of chunks) {
    const choice = chunk.choices?.[0];
    reason = choice?.finish_reason ?? reason;
    for (const delta of choice?.delta?.tool_calls ?? []) deltas.push(delta);
    if (!choice?.delta?.content) continue;
    hasText = true;
    yield choice.delta.content;
  }
  if (!reason) throw modelError('unavailable', "Gemini's reply broke off.", { hint: 'Try again.' });
  const isMalformed = reason.includes('MALFORMED');
  if (!isMalformed && /length|filter|safety/i.test(reason))
    throw modelError('upstream', `Gemini cut its reply short (${reason}).`, {
      hint: 'Ask for less, or in other words.',
    });
  // The reason may be "stop" although there are calls, so their presence decides.
  if (deltas.length > 0 || (hasText && !isMalformed)) return assembleCalls(deltas);
  throw modelError('upstream', `Gemini gave no usable reply (${reason}).`, {
    hint: 'Try other words.',
    retryable: true,
  });
}
