// An entry of its own, so that a server on stdio never loads undici for it.
import { fetch as undiciFetch } from 'undici';
import { createDispatcher } from './dispatcher.js';
import type { Network } from './network.js';

/** For a library that wants `fetch`: it takes the proxy and authorities of the settings, and follows no redirect. */
export function createFetch(url: URL, network: Network): { fetch: typeof fetch; close: () => Promise<void> } {
  const dispatcher = createDispatcher(url, network);
  const send: typeof undiciFetch = (address, init) =>
    undiciFetch(address, { ...init, dispatcher, redirect: 'manual' });
  return { fetch: send as unknown as typeof fetch, close: () => dispatcher.destroy() };
}
