import { AppError, Deadline, isAppError, parseJson, withRetries, withTimeLimit } from '@quarterdeck/base';
import type { Dispatcher } from 'undici';
import { Breaker, type BreakerLimits } from './breaker.js';
import type { Network } from './network.js';
import type { Socket, SocketRequest } from './socket.js';
import { toTransportError, TransportError } from './transport-error.js';

interface HttpClientOptions {
  /** The backend's name in messages. */
  name: string;
  /** Its path, if any, goes before each request's. */
  baseUrl: string | URL;
  socketPath?: string;
  network?: Network;
  /** The deadline of one request, retries included. */
  timeoutMs: number;
  /** The repair when the backend is down. */
  unavailableHint: string;
  retry?: { attempts: number; initialDelayMs: number };
  breaker?: BreakerLimits;
}

export interface HttpRequest {
  method?: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  /** Already encoded: put users' text through `encodeURIComponent`. */
  path: string;
  query?: Record<string, string | number | boolean | readonly string[] | undefined>;
  headers?: Record<string, string | undefined>;
  json?: unknown;
  body?: string;
  /** Whether sending it twice is harmless. By default only a GET is. */
  idempotent?: boolean;
  /** Recognises a 429 or 5xx that proves a write was not acted on, so that it may be sent again. */
  wasNotProcessed?: (response: HttpResponse) => boolean;
  /** Recognises a 429 or 5xx that is the backend's considered answer: no retry, and no outage. */
  isAnswer?: (response: HttpResponse) => boolean;
  /** Close the connection afterwards. */
  reset?: boolean;
  timeoutMs?: number;
  signal?: AbortSignal;
}

export interface HttpResponse {
  status: number;
  header(name: string): string | undefined;
  body: Buffer;
  /** The parsed body, or undefined if it is not JSON or is nested too deeply. */
  json(): unknown;
}

const TRANSIENT_STATUSES = new Set([429, 502, 503, 504]);
const DEFAULT_MAX_RESPONSE_BYTES = 64 * 1024 * 1024;

/** A failure of our own making, with a code as Node's have. */
const failure = (code: string): Error => Object.assign(new Error(code), { code });

/**
 * One backend over HTTP, with a deadline, a size limit, retries and a circuit breaker. It follows no
 * redirect. Every status is returned for the caller to interpret; no answer is a `TransportError`.
 */
export class HttpClient {
  /** For messages; it holds no credentials. */
  readonly address: string;
  private readonly url: URL;
  private readonly breaker: Breaker;
  private dispatcher: Promise<Dispatcher> | undefined;

  constructor(private readonly options: HttpClientOptions) {
    this.url = new URL(options.baseUrl);
    this.breaker = new Breaker(
      options.breaker ?? {
        /** @limit A backend's outages in a row. It is then left alone for a moment, and calls fail at once. */
        threshold: 5,
        /** @limit How long a backend is left alone after that many outages in a row. */
        recoveryMs: 1000,
      },
    );
    this.address = options.socketPath ? `unix://${options.socketPath}` : this.url.origin + this.basePath;
  }

  async request(request: HttpRequest): Promise<HttpResponse> {
    const { name, unavailableHint, retry } = this.options;
    const dispatcher = await this.loadDispatcher();
    const { signal, isAnswer, wasNotProcessed, idempotent = (request.method ?? 'GET') === 'GET' } = request;
    const deadline = Deadline.in(request.timeoutMs ?? this.options.timeoutMs);
    const explain = (error: unknown): never => {
      signal?.throwIfAborted();
      if (isAppError(error)) throw error;
      throw toTransportError(error, {
        backend: `${name} at ${this.address}`,
        hint: unavailableHint,
        idempotent,
      });
    };
    const attempt = (): Promise<HttpResponse> =>
      withTimeLimit({ ms: deadline.leftMs, signal, onTimeout: () => failure('DEADLINE') }, (limited) =>
        this.exchange(dispatcher, request, limited),
      ).catch(explain);

    const judge = this.breaker.enter() ?? explain(failure('CIRCUIT_OPEN'));
    try {
      const response = await withRetries(attempt, {
        attempts: 4,
        initialDelayMs: 50,
        ...retry,
        maxDelayMs: 5000,
        deadline,
        signal,
        retryError: (error) =>
          error instanceof TransportError && error.code === 'unavailable' && error.retryable,
        retryResult(response) {
          if (!TRANSIENT_STATUSES.has(response.status) || isAnswer?.(response)) return false;
          return idempotent || wasNotProcessed?.(response) ? (requestedWaitMs(response) ?? true) : false;
        },
      });
      judge(response.status >= 500 && !isAnswer?.(response) ? 'outage' : 'alive');
      return response;
    } catch (error) {
      const isOutage = error instanceof TransportError && isAppError(error, 'unavailable', 'timeout');
      judge(isOutage ? 'outage' : 'unknown');
      throw error;
    }
  }

  /** A WebSocket, through the same proxy and with the same trust as requests. Undefined if it does not open. */
  async openSocket(request: SocketRequest): Promise<Socket | undefined> {
    const [dispatcher, { openSocket }] = await Promise.all([this.loadDispatcher(), import('./socket.js')]);
    return openSocket(this.url.origin + this.basePath, dispatcher, request);
  }

  async close(): Promise<void> {
    const dispatcher = this.dispatcher;
    this.dispatcher = undefined;
    await (await dispatcher)?.destroy();
  }

  private loadDispatcher(): Promise<Dispatcher> {
    const { network = {}, socketPath } = this.options;
    return (this.dispatcher ??= import('./dispatcher.js').then(({ createDispatcher }) =>
      createDispatcher(this.url, network, socketPath),
    ));
  }

  private get basePath(): string {
    return this.url.pathname.replace(/\/+$/, '');
  }

  private async exchange(
    dispatcher: Dispatcher,
    request: HttpRequest,
    signal: AbortSignal,
  ): Promise<HttpResponse> {
    const isJson = request.json !== undefined;
    const { statusCode, headers, body } = await dispatcher.request({
      origin: this.url.origin,
      path: (this.basePath + request.path || '/') + queryString(request.query),
      method: request.method ?? 'GET',
      headers: { ...(isJson && { 'content-type': 'application/json' }), ...request.headers },
      body: isJson ? JSON.stringify(request.json) : request.body,
      reset: request.reset,
      // Whether to send again is decided above, never by undici.
      idempotent: false,
      signal,
    });
    const maxBytes = this.options.network?.maxResponseBytes ?? DEFAULT_MAX_RESPONSE_BYTES;
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of body as AsyncIterable<Buffer>) {
      if ((size += chunk.length) > maxBytes) {
        throw new AppError('limit_exceeded', `${this.options.name} sent more than ${maxBytes} bytes.`, {
          hint: 'Ask for less, or raise QUARTERDECK_MAX_RESPONSE_MB.',
        });
      }
      chunks.push(chunk);
    }
    return toResponse(statusCode, headers, Buffer.concat(chunks));
  }
}

function toResponse(
  status: number,
  headers: Record<string, string | string[] | undefined>,
  body: Buffer,
): HttpResponse {
  return {
    status,
    body,
    header: (name) => [headers[name.toLowerCase()]].flat()[0],
    json: () => parseJson(body.toString()),
  };
}

function queryString(query: HttpRequest['query'] = {}): string {
  const parameters = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) {
    if (value !== undefined) for (const item of [value].flat()) parameters.append(name, String(item));
  }
  return parameters.size > 0 ? `?${parameters.toString()}` : '';
}

/** How long the server asks us to wait, from `Retry-After` or, on a 429, `X-RateLimit-Reset`. */
export function requestedWaitMs(response: HttpResponse): number | undefined {
  const after = response.header('retry-after') ?? '';
  const reset = response.status === 429 ? response.header('x-ratelimit-reset') : undefined;
  // Both name a moment on the server's clock, which ours may not match.
  const theirNow = Date.parse(response.header('date') ?? '') || Date.now();
  const candidates = [
    /^\d+(\.\d+)?$/.test(after) ? Number(after) * 1000 : Date.parse(after) - theirNow,
    Number(reset) * 1000 - theirNow,
  ];
  const wait = candidates.find((ms) => !Number.isNaN(ms));
  return wait === undefined ? undefined : Math.max(0, wait);
}
