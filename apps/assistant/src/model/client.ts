import { isAppError, isRecord, parseJson, readJson, type Redactor } from '@quarterdeck/base';
import type { Network } from '@quarterdeck/http';
import { createFetch } from '@quarterdeck/http/fetch';
import { createParser, type EventSourceMessage } from 'eventsource-parser';
import { modelError, reportedError } from './errors.js';
import { Chunk } from './reply.js';
import type { CompletionRequest } from './request.js';

/** One streamed request to the chat completions address. OpenAI's client would parse the reply without limits. */
export class CompletionsClient {
  readonly close: () => Promise<void>;
  private readonly fetch: typeof fetch;
  private readonly url: string;
  private readonly maxBytes: number;

  constructor(
    baseUrl: URL,
    private readonly apiKey: string | undefined,
    network: Network,
    private readonly redactor: Redactor,
  ) {
    ({ fetch: this.fetch, close: this.close } = createFetch(baseUrl, network));
    const url = new URL(baseUrl);
    url.pathname = `${url.pathname.replace(/\/$/, '')}/chat/completions`;
    this.url = url.href;
    this.maxBytes = network.maxResponseBytes ?? Infinity;
  }

  async *stream(request: CompletionRequest, signal: AbortSignal): AsyncGenerator<Chunk> {
    const response = await this.fetch(this.url, {
      method: 'POST',
      headers: { authorization: `Bearer ${this.apiKey}`, 'content-type': 'application/json' },
      body: JSON.stringify(request),
      signal,
    });
    if (!response.ok) {
      let body = '';
      for await (const text of this.textOf(response)) body += text;
      throw reportedError(parseJson(body), this.redactor, response);
    }
    const events: EventSourceMessage[] = [];
    const parser = createParser({ onEvent: (event) => events.push(event) });
    for await (const text of this.textOf(response)) {
      parser.feed(text);
      for (const event of events.splice(0)) {
        if (event.data === '[DONE]') return;
        yield this.toChunk(event);
      }
    }
  }

  private async *textOf({ body }: Response): AsyncGenerator<string> {
    const decoder = new TextDecoder();
    let size = 0;
    for await (const bytes of (body ?? []) as AsyncIterable<Uint8Array>) {
      if ((size += bytes.length) > this.maxBytes)
        throw modelError('limit_exceeded', `Gemini sent more than ${this.maxBytes} bytes.`, {
          hint: 'Ask for less, or raise QUARTERDECK_MAX_RESPONSE_MB.',
        });
      yield decoder.decode(bytes, { stream: true });
    }
    // The last event may lack the blank line that ends it.
    yield '\n\n';
  }

  private toChunk({ event, data }: EventSourceMessage): Chunk {
    let value: unknown;
    try {
      value = readJson(data, "Gemini's reply");
    } catch (error) {
      // A message can talk the model into deep JSON, so that must not count as an outage.
      if (isAppError(error) && error.reason === 'too_deep')
        throw modelError('invalid_input', error.message, { hint: 'Ask in other words.' });
      throw modelError('unavailable', "Gemini's reply is not JSON.", { hint: 'Try again.' });
    }
    if (event === 'error' || (isRecord(value) && value.error)) throw reportedError(value, this.redactor);
    const chunk = Chunk.safeParse(value).data;
    if (chunk) return chunk;
    throw modelError('upstream', "Gemini's reply has an unknown shape.", {
      hint: 'Try again.',
      retryable: true,
    });
  }
}
