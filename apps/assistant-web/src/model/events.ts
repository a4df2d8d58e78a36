import type { ChatEvent } from '@quarterdeck/assistant-wire';
import { EventSourceParserStream } from 'eventsource-parser/stream';

/** The assistant's server-sent events. `EventSource` can send neither a body nor a token. */
export async function* readEvents(body: ReadableStream<BufferSource>): AsyncGenerator<ChatEvent> {
  const reader = body
    .pipeThrough(new TextDecoderStream())
    .pipeThrough(new EventSourceParserStream())
    .getReader();
  // Safari cannot iterate over a stream.
  for (let part = await reader.read(); !part.done; part = await reader.read())
    yield { event: part.value.event, data: JSON.parse(part.value.data) as unknown } as ChatEvent;
}
