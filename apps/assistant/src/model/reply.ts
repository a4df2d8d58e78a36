import { randomUUID } from 'node:crypto';
import type OpenAI from 'openai';
import { ModelFailure } from './failure.js';

export interface ModelCall {
  id: string;
  name: string;
  /** As the model wrote them, which need not be JSON. */
  arguments: string;
  /** Gemini's signature, which must come back on the same call. */
  extra_content?: unknown;
}

type CallDelta = Partial<OpenAI.ChatCompletionChunk.Choice.Delta.ToolCall> & { extra_content?: unknown };

/** Puts calls together from deltas whose `index` and `id` cannot be trusted. */
export function assembleCalls(deltas: CallDelta[]): ModelCall[] {
  const calls: (ModelCall & { index?: number })[] = [];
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
export async function* readReply(
  chunks: AsyncIterable<OpenAI.ChatCompletionChunk>,
): AsyncGenerator<string, ModelCall[]> {
  const deltas: CallDelta[] = [];
  let hasText = false;
  let reason: string | undefined;
  for await (const chunk of chunks) {
    const choice = chunk.choices?.[0];
    reason = choice?.finish_reason ?? reason;
    deltas.push(...(choice?.delta?.tool_calls ?? []));
    if (!choice?.delta?.content) continue;
    hasText = true;
    yield choice.delta.content;
  }
  if (!reason)
    throw new ModelFailure("Gemini's reply broke off. Try again.", { retry: 'yes', isOutage: true });
  const isMalformed = reason.includes('MALFORMED');
  if (!isMalformed && /length|filter|safety/i.test(reason))
    throw new ModelFailure(`Gemini cut its reply short (${reason}). Ask for less, or in other words.`, {
      retry: 'no',
      isOutage: false,
    });
  // The reason may be "stop" although there are calls, so their presence decides.
  if (deltas.length > 0 || (hasText && !isMalformed)) return assembleCalls(deltas);
  throw new ModelFailure(`Gemini gave no usable reply (${reason}). Try other words.`, {
    retry: 'once',
    isOutage: false,
  });
}
