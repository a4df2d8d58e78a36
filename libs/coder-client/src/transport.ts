import { isAppError, parseJson, readJson, Redactor } from '@quarterdeck/base';
import {
  HttpClient,
  type HttpRequest,
  type HttpResponse,
  type Network,
  type Socket,
} from '@quarterdeck/http';
import type * as z from 'zod';
import { CHECK_ADDRESS, CoderError, isGatewayOff, READ_BEFORE_RESENDING, toCoderError } from './errors.js';
import { maskShownFields } from './masking.js';
import { Pacer, wasRateLimited } from './pacer.js';

export interface CoderOptions {
  url: string | URL;
  token: string;
  /** For a token that can be renewed while the client runs: `hint` says how, and `readToken` fetches the new one. */
  renewal?: { hint: string; readToken: () => string | undefined };
  network?: Network;
  /** Knows the secrets to mask in Coder's errors, logs and reports. */
  redactor?: Redactor;
  /** The deadline of one request: 30 s unless given. */
  timeoutMs?: number;
  /** The deadline of a request for logs: 60 s unless given. */
  logTimeoutMs?: number;
}

export interface CoderRequest extends Pick<HttpRequest, 'method' | 'path' | 'query' | 'json' | 'signal'> {
  /** Completes "Could not ...". */
  action: string;
  isLog?: boolean;
  /** A POST that changes nothing, so that it may be sent again. */
  idempotent?: boolean;
  /** Recognises an answer that means more on this route than its status says. It is never retried. */
  specialError?: (response: HttpResponse) => CoderError | undefined;
}

const DEFAULT_TIMEOUT_MS = 30_000;
const NOT_CODERS = 'the answer is not what Coder sends';

const isRead = ({ method, idempotent }: Pick<CoderRequest, 'method' | 'idempotent'>): boolean =>
  !method || idempotent === true;

function rateLimited(action: string, waitMs: number): CoderError {
  return new CoderError(429, 'limit_exceeded', `Could not ${action}: Coder's rate limit is reached.`, {
    hint: `The request was not sent. Call again in ${Math.ceil(waitMs / 1000)} s.`,
    retryable: true,
  });
}

/** A path whose interpolated values are encoded. */
export function route(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  return String.raw(parts, ...values.map(encodeURIComponent));
}

/** Authenticates requests and turns answers into values or errors. A write that may have arrived is never resent. */
export class Transport {
  /** Coder's version, from the latest answer. */
  version: string | undefined;
  private readonly http: HttpClient;
  private readonly pacer = new Pacer();
  private readonly redactor: Redactor;
  private token: string;

  constructor(private readonly options: CoderOptions) {
    this.token = options.token;
    this.redactor = options.redactor ?? new Redactor();
    this.http = new HttpClient({
      name: 'Coder',
      baseUrl: options.url,
      network: options.network,
      timeoutMs: options.timeoutMs ?? DEFAULT_TIMEOUT_MS,
      unavailableHint: 'Check CODER_URL, and that this machine reaches it (VPN, HTTPS_PROXY).',
    });
  }

  /** Whether Coder is known to be older than 2.`minor`. */
  isBefore(minor: number): boolean {
    return Number(/^v2\.(\d+)/.exec(this.version ?? '')?.[1]) < minor;
  }

  async send(request: CoderRequest): Promise<HttpResponse> {
    const {
      token,
      options: { renewal },
    } = this;
    try {
      return await this.sendOnce(request);
    } catch (error) {
      if (!renewal || !(error instanceof CoderError) || error.code !== 'authentication') throw error;
      this.token = renewal.readToken() ?? token;
      // A request that failed authentication did nothing, so even a write may go again.
      if (this.token !== token) return this.send(request);
      throw new CoderError(error.status, error.code, error.message, { hint: renewal.hint });
    }
  }

  private async sendOnce({ action, isLog, specialError, ...request }: CoderRequest): Promise<HttpResponse> {
    const send = (): Promise<HttpResponse> =>
      this.http.request({
        ...request,
        headers: { 'coder-session-token': this.token, accept: 'application/json' },
        timeoutMs: isLog ? (this.options.logTimeoutMs ?? 60_000) : undefined,
        isAnswer: (answer) => specialError?.(answer) !== undefined || isGatewayOff(answer),
        wasNotProcessed: wasRateLimited,
      });
    const response = await this.pacer.pace(request.path, send, {
      maxWaitMs: this.options.timeoutMs ?? DEFAULT_TIMEOUT_MS,
      signal: request.signal,
      tooLong: (waitMs) => rateLimited(action, waitMs),
    });
    this.version = response.header('x-coder-build-version') ?? this.version;
    if (response.status >= 300)
      throw specialError?.(response) ?? toCoderError(response, action, isRead(request), this.redactor);
    // A sign-in page in front of Coder answers 200 to anything.
    if (response.header('content-type')?.includes('text/html')) {
      throw new CoderError(response.status, 'upstream', `Could not ${action}: the answer is a web page.`, {
        hint: CHECK_ADDRESS,
      });
    }
    return response;
  }

  async parse<Shape extends z.ZodType>(shape: Shape, request: CoderRequest): Promise<z.output<Shape>> {
    const response = await this.send(request);
    const unusable = (problem: string, hint = CHECK_ADDRESS): CoderError =>
      new CoderError(response.status, 'upstream', `Could not ${request.action}: ${problem}`, {
        hint: isRead(request) ? hint : READ_BEFORE_RESENDING,
      });
    let body: unknown;
    try {
      body = readJson(response.body.toString(), 'the answer');
    } catch (error) {
      if (!isAppError(error) || error.reason !== 'too_deep') throw unusable(`${NOT_CODERS}.`);
      throw unusable(error.message, `Look at it in Coder's dashboard instead. ${CHECK_ADDRESS}`);
    }
    const result = shape.safeParse(body);
    if (result.success) return maskShownFields(result.data, this.redactor);
    const place = result.error.issues[0]?.path.join('.');
    throw unusable(`${NOT_CODERS}${place ? ` (at ${place})` : ''}.`);
  }

  /** Opens a WebSocket, which the signal closes. Messages of another shape are skipped. */
  listen<Shape extends z.ZodType>(
    path: string,
    shape: Shape,
    onMessage: (message: z.output<Shape>) => void,
    signal: AbortSignal,
  ): Promise<Socket | undefined> {
    return this.http.openSocket({
      path,
      headers: { 'coder-session-token': this.token },
      signal,
      onMessage: (text) => {
        const result = shape.safeParse(parseJson(text));
        if (result.success) onMessage(maskShownFields(result.data, this.redactor));
      },
    });
  }

  close(): Promise<void> {
    return this.http.close();
  }
}
