import type { ErrorReply } from '@quarterdeck/assistant-wire';
import type { Attempt } from '@quarterdeck/boards';
import { ApiError } from '@quarterdeck/boards/model';

export const SESSION_KEY = 'quarterdeck.session';
/** The window hears this when a board or the chat is refused for its token. */
export const TOKEN_REFUSED = 'quarterdeck:token-refused';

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

/** The service answers a read within 2.5 s even when a server does not, so a longer silence is its own. */
const SILENCE_MS = 8000;

/** The request of a poll. It gives up when the service is silent. */
export function ask<Reply>({ signal, isFresh }: Attempt, path: string, body?: object): Promise<Reply> {
  return request(isFresh ? `${path}${path.includes('?') ? '&' : '?'}fresh=true` : path, {
    body,
    signal: signal && AbortSignal.any([signal, AbortSignal.timeout(SILENCE_MS)]),
  });
}
