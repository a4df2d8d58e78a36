import type { ChatEvent } from '@quarterdeck/assistant-wire';

/** The assistant's server-sent events. `EventSource` can send neither a body nor a token. */
export async function* readEvents(body: ReadableStream<Uint8Array>): AsyncGenerator<ChatEvent> {
  const reader = body.getReader();
  const decoder = new TextDecoder();
  let rest = '';
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    const frames = (rest + decoder.decode(part.value, { stream: true })).split('\n\n');
    rest = frames.pop()!;
    for (const frame of frames) {
      const [, event, data] = /^event: (\w+)\ndata: (.*)$/s.exec(frame) ?? [];
      if (data) yield { event, data: JSON.parse(data) as unknown } as ChatEvent;
    }
  }
}
