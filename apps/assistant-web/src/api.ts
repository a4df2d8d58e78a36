import type { ErrorReply } from '@quarterdeck/assistant-wire';
import { nextStepAfter, type ToolFailure } from './model/hints.js';

export const SESSION_KEY = 'quarterdeck.session';
/** The window hears this when a board or the chat is refused for its token. */
export const TOKEN_REFUSED = 'quarterdeck:token-refused';

export const TIME_ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

export class ApiError extends Error {
  constructor(
    message: string,
    readonly status?: number,
    /** The person's next step, after a tool's failure. */
    readonly hint?: string,
    /** The tool's error code, such as `not_found`. */
    readonly code?: string,
  ) {
    super(message);
  }
}

export const toError = (error: unknown): ApiError =>
  error instanceof ApiError ? error : new ApiError(String(error));

interface Options {
  method?: string;
  body?: unknown;
  signal?: AbortSignal;
}

async function send(path: string, { method, body, signal }: Options = {}): Promise<Response> {
  const token = localStorage.getItem(SESSION_KEY);
  const response = await fetch(path, {
    method: method ?? (body === undefined ? 'GET' : 'POST'),
    headers: {
      ...(token && { authorization: `Bearer ${token}` }),
      'content-type': 'application/json',
    },
    body: JSON.stringify(body),
    signal,
  }).catch(() => {
    throw new ApiError('The assistant does not answer. Check that it is still running.');
  });
  if (response.ok) return response;
  if (response.status === 401 && !path.startsWith('/api/status')) dispatchEvent(new Event(TOKEN_REFUSED));
  const reply = (await response.json().catch(() => undefined)) as ErrorReply | undefined;
  throw new ApiError(reply?.error ?? `The assistant answered ${response.status}.`, response.status);
}

export async function request<T>(path: string, options?: Options): Promise<T> {
  const response = await send(path, options);
  return (response.status === 204 ? undefined : await response.json()) as T;
}

export interface ToolReply<Data> {
  status: 'ok' | 'warning' | 'error';
  message: string;
  data: Data;
  error?: ToolFailure;
}

export const failureOf = ({ message, error }: ToolReply<unknown>, server: string): ApiError =>
  new ApiError(message, undefined, error && nextStepAfter(error, server), error?.code);

/** A failed call is thrown, with the next step as its hint. */
export async function callTool<Data>(
  server: string,
  tool: string,
  body: object,
  signal?: AbortSignal,
): Promise<ToolReply<Data>> {
  const reply = await request<ToolReply<Data>>(`/api/tools/${server}/${tool}`, { body, signal });
  if (reply.status === 'error') throw failureOf(reply, server);
  return reply;
}
