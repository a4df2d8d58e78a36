import {
  type Model,
  type ModelRequest,
  type ResponseStreamEvent,
  setTraceProcessors,
  setTracingDisabled,
} from '@openai/agents-core';
import { OpenAIChatCompletionsModel } from '@openai/agents-openai';
import { type Deadline, type Settings, withRetries } from '@quarterdeck/base';
import { type Breaker, networkFrom, type Verdict } from '@quarterdeck/http';
import { createFetch } from '@quarterdeck/http/fetch';
import OpenAI from 'openai';
import { breakerFrom } from '../breaker.js';
import { TurnError } from '../errors.js';
import { milliseconds } from '../settings.js';
import { toModelFailure } from './failure.js';
import { type ModelCall, readReply } from './reply.js';
import { type Request, toGeminiRequest } from './request.js';

/** The turn that a model serves. It hears of text and calls here, in order and before any tool runs. */
export interface Listener {
  signal: AbortSignal;
  deadline(): Deadline;
  onText(delta: string): void;
  onCalls(calls: ModelCall[]): void;
}

const chunkOf = (delta: object, finish_reason: string | null = null): object => ({
  choices: [{ index: 0, delta, finish_reason }],
});

/** Gemini behind its OpenAI-compatible address, with one layer of retries and a circuit breaker. */
export class Gemini {
  readonly breaker: Breaker;
  readonly usual: string;
  readonly stronger: string | undefined;
  readonly close: () => Promise<void>;
  private readonly client: OpenAI | undefined;
  private readonly retryDelayMs: number;
  private readonly effort: string;

  constructor(settings: Settings) {
    // The SDK records every message for OpenAI's dashboard unless told not to.
    setTracingDisabled(true);
    setTraceProcessors([]);
    this.breaker = breakerFrom(settings, 'GEMINI');
    this.usual = settings.require('GEMINI_MODEL');
    this.stronger = settings.get('GEMINI_ESCALATION_MODEL');
    this.effort = settings.require('GEMINI_REASONING_EFFORT').toLowerCase();
    this.retryDelayMs = milliseconds(settings, 'GEMINI_RETRY_DELAY');
    const url = settings.url('GEMINI_BASE_URL');
    const apiKey = settings.get('GEMINI_API_KEY');
    const { fetch, close } = createFetch(url, networkFrom(settings));
    this.close = close;
    // The client adds headers from OPENAI_* variables, which are not Google's to see.
    const headers = { authorization: `Bearer ${apiKey}`, 'content-type': 'application/json' };
    const plainFetch: typeof fetch = (address, init) => fetch(address, { ...init, headers });
    this.client = apiKey
      ? new OpenAI({ apiKey, baseURL: url.href, maxRetries: 0, logLevel: 'off', fetch: plainFetch })
      : undefined;
  }

  get isConfigured(): boolean {
    return this.client !== undefined;
  }

  /** The SDK's own model does the translating. Its client is ours, and hands it a stream that is already repaired. */
  model(name: string, listener: Listener): Model {
    let calls: ModelCall[] = [];
    const reasoning_effort =
      name === this.usual && this.effort !== 'default'
        ? (this.effort as Request['reasoning_effort'])
        : undefined;
    const read = (request: Request): AsyncGenerator<string, ModelCall[]> =>
      this.read(toGeminiRequest({ ...request, reasoning_effort }), listener);
    async function* create(request: Request): AsyncGenerator<object> {
      const reply = read(request);
      try {
        let part = await reply.next();
        for (; !part.done; part = await reply.next()) {
          listener.onText(part.value);
          yield chunkOf({ content: part.value });
        }
        listener.onCalls((calls = part.value));
        yield chunkOf(
          {
            tool_calls: calls.map(({ id, name, arguments: text }, index) => ({
              id,
              index,
              function: { name, arguments: text },
            })),
          },
          'stop',
        );
      } finally {
        await reply.return([]);
      }
    }
    const inner = new OpenAIChatCompletionsModel(
      { chat: { completions: { create } } } as unknown as OpenAI,
      name,
    );
    return {
      getResponse: () => Promise.reject(new Error('Only streaming is used.')),
      async *getStreamedResponse(request: ModelRequest): AsyncIterable<ResponseStreamEvent> {
        for await (const event of inner.getStreamedResponse(request)) {
          for (const item of event.type === 'response_done' ? event.response.output : []) {
            const extra_content =
              item.type === 'function_call' && calls.find(({ id }) => id === item.callId)?.extra_content;
            if (extra_content) item.providerData = { extra_content };
          }
          yield event;
        }
      },
    };
  }

  private async *read(request: Request, listener: Listener): AsyncGenerator<string, ModelCall[]> {
    const { client, breaker, retryDelayMs } = this;
    const { signal } = listener;
    if (!client)
      throw new TurnError(
        'gemini_api_error',
        'GEMINI_API_KEY is not set. Put it in .env, then start again.',
        false,
      );
    const judge = breaker.enter();
    if (!judge)
      throw new TurnError(
        'gemini_api_error',
        `Gemini has failed several times in a row. Try again in ${breaker.waitSeconds} s.`,
        true,
      );

    const startedAt = Date.now();
    let heardAt = startedAt;
    async function* heard<T>(chunks: AsyncIterable<T>): AsyncGenerator<T> {
      for await (const chunk of chunks) {
        heardAt = Date.now();
        yield chunk;
      }
    }
    // Only the part up to the first text is tried again: after that the person would read it twice.
    const begin = async (): Promise<{
      reply: AsyncGenerator<string, ModelCall[]>;
      first: IteratorResult<string, ModelCall[]>;
    }> => {
      const reply = readReply(heard(await client.chat.completions.create(request, { signal })));
      return { reply, first: await reply.next() };
    };
    let oddReplies = 0;
    const retryError = (error: unknown): boolean | number => {
      const { retry, waitMs = 0 } = toModelFailure(error).traits;
      return retry === 'once' ? ++oddReplies === 1 : retry === 'yes' && Math.max(waitMs, retryDelayMs);
    };
    let verdict: Verdict = 'unknown';
    try {
      const { reply, first } = await withRetries(begin, {
        attempts: 3,
        initialDelayMs: retryDelayMs,
        maxDelayMs: 60_000,
        deadline: listener.deadline(),
        signal,
        retryError,
      });
      if (!first.done) yield first.value;
      const calls = first.done ? first.value : yield* reply;
      verdict = 'alive';
      return calls;
    } catch (error) {
      const failure = toModelFailure(error);
      const hasTimedOut = signal.reason instanceof TurnError && signal.reason.type === 'timeout';
      // A long answer that the clock cuts off is no outage. One that was silent for most of its time is.
      if (hasTimedOut) verdict = Date.now() - heardAt >= heardAt - startedAt ? 'outage' : 'alive';
      else if (!signal.aborted) verdict = failure.traits.isOutage ? 'outage' : 'alive';
      throw failure;
    } finally {
      judge(verdict);
    }
  }
}
