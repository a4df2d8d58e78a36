import {
  type Model,
  type ModelRequest,
  type ResponseStreamEvent,
  setTraceProcessors,
  setTracingDisabled,
} from '@openai/agents-core';
import { OpenAIChatCompletionsModel } from '@openai/agents-openai';
import {
  type Deadline,
  isAppError,
  type Redactor,
  type ServiceContext,
  withRetries,
} from '@quarterdeck/base';
import { Breaker, networkFrom, type Verdict } from '@quarterdeck/http';
import type OpenAI from 'openai';
import { SETTINGS } from '../settings.js';
import { CompletionsClient } from './client.js';
import { modelError, toModelError } from './errors.js';
import { type ModelCall, readReply } from './reply.js';
import { type CompletionRequest, toGeminiRequest } from './request.js';
import { usableArguments } from './tool-arguments.js';

/** @limit Attempts at the model after a 429, a 5xx or a broken connection, while no text was shown and the wait fits the turn. A daily quota gets no retry. */
const MAX_ATTEMPTS = 3;

/** The turn that a model serves. It hears of text and calls here, in order and before any tool runs. */
interface ReplyListener {
  signal: AbortSignal;
  deadline(): Deadline;
  onText(delta: string): void;
  /** Gives the calls that stand. Without any, the reply is the turn's last. */
  onCalls(calls: ModelCall[]): ModelCall[];
}

const chunkOf = (delta: object, finish_reason: string | null = null): object => ({
  choices: [{ index: 0, delta, finish_reason }],
});

/** Gemini behind its OpenAI-compatible address, with one layer of retries and a circuit breaker. */
export class Gemini {
  readonly breaker: Breaker;
  readonly usual: string;
  readonly stronger: string | undefined;
  readonly isConfigured: boolean;
  private readonly client: CompletionsClient;
  private readonly redactor: Redactor;
  private readonly retryDelayMs: number;
  private readonly effort: string;

  constructor({ settings, redactor }: ServiceContext) {
    // The SDK records every message for OpenAI's dashboard unless told not to.
    setTracingDisabled(true);
    setTraceProcessors([]);
    this.redactor = redactor;
    this.breaker = new Breaker({
      threshold: settings.get(SETTINGS.modelFailureThreshold),
      recoveryMs: settings.get(SETTINGS.modelRecoveryMs),
      trials: 2,
    });
    this.usual = settings.get(SETTINGS.model);
    this.stronger = settings.get(SETTINGS.escalationModel);
    this.effort = settings.get(SETTINGS.reasoningEffort).toLowerCase();
    this.retryDelayMs = settings.get(SETTINGS.modelRetryDelayMs);
    const apiKey = settings.get(SETTINGS.apiKey);
    this.isConfigured = apiKey !== undefined;
    this.client = new CompletionsClient(
      settings.get(SETTINGS.baseUrl),
      apiKey,
      networkFrom(settings),
      redactor,
    );
  }

  close(): Promise<void> {
    return this.client.close();
  }

  /** The SDK's own model does the translating. Its client is ours, and hands it a stream that is already repaired. */
  model(name: string, listener: ReplyListener): Model {
    let calls: ModelCall[] = [];
    const reasoning_effort =
      name === this.usual && this.effort !== 'default'
        ? (this.effort as CompletionRequest['reasoning_effort'])
        : undefined;
    const read = (request: CompletionRequest): AsyncGenerator<string, ModelCall[]> =>
      this.read(toGeminiRequest({ ...request, reasoning_effort }), listener);
    async function* create(request: CompletionRequest): AsyncGenerator<object> {
      const reply = read(request);
      try {
        let part = await reply.next();
        for (; !part.done; part = await reply.next()) {
          listener.onText(part.value);
          yield chunkOf({ content: part.value });
        }
        calls = listener.onCalls(part.value);
        // The SDK would ask again after a reply with nothing in it.
        if (calls.length < part.value.length) yield chunkOf({ content: ' ' });
        yield chunkOf(
          {
            tool_calls: calls.map(({ id, name, arguments: text }, index) => ({
              id,
              index,
              function: { name, arguments: usableArguments(text) },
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

  private async *read(
    request: CompletionRequest,
    listener: ReplyListener,
  ): AsyncGenerator<string, ModelCall[]> {
    const { client, breaker, retryDelayMs, redactor } = this;
    const { signal } = listener;
    if (!this.isConfigured)
      throw modelError('not_configured', 'GEMINI_API_KEY is not set.', {
        hint: 'Put it in .env, then start again.',
      });
    const judge = breaker.enter();
    if (!judge)
      throw modelError('unavailable', 'Gemini has failed several times in a row.', {
        hint: `Try again in ${breaker.waitSeconds} s.`,
      });

    const startedAt = performance.now();
    let heardAt = startedAt;
    async function* heard<T>(chunks: AsyncIterable<T>): AsyncGenerator<T> {
      for await (const chunk of chunks) {
        heardAt = performance.now();
        yield chunk;
      }
    }
    // Only the part up to the first text is tried again: after that the person would read it twice.
    const begin = async (): Promise<{
      reply: AsyncGenerator<string, ModelCall[]>;
      first: IteratorResult<string, ModelCall[]>;
    }> => {
      const reply = readReply(heard(client.stream(request, signal)));
      return { reply, first: await reply.next() };
    };
    let oddReplies = 0;
    const retryError = (error: unknown): boolean | number => {
      const { code, retryable, details } = toModelError(error, redactor);
      if (!retryable) return false;
      return code === 'upstream' ? ++oddReplies === 1 : Math.max(Number(details?.waitMs ?? 0), retryDelayMs);
    };
    let verdict: Verdict = 'unknown';
    try {
      const { reply, first } = await withRetries(begin, {
        attempts: MAX_ATTEMPTS,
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
      const failure = toModelError(error, redactor);
      const hasTimedOut = isAppError(signal.reason, 'timeout');
      // A long answer that the time limit cuts off is no outage, but a model that was mostly silent is.
      if (hasTimedOut) verdict = performance.now() - heardAt >= heardAt - startedAt ? 'outage' : 'alive';
      else if (!signal.aborted) verdict = failure.code === 'unavailable' ? 'outage' : 'alive';
      throw failure;
    } finally {
      judge(verdict);
    }
  }
}
