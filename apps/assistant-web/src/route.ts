import { useMemo, useSyncExternalStore } from 'react';
import { hrefOf, parseRoute, type Route } from './model/route.js';

const REPLACED = 'quarterdeck:address-replaced';

function subscribe(listener: () => void): () => void {
  const events = ['hashchange', REPLACED];
  events.forEach((name) => addEventListener(name, listener));
  return () => events.forEach((name) => removeEventListener(name, listener));
}

export function useRoute(): Route {
  const hash = useSyncExternalStore(subscribe, () => location.hash);
  return useMemo(() => parseRoute(hash), [hash]);
}

export const navigate = (href: string): void => location.assign(href);

/** Changes a filter in the address, without adding a step to the history. */
export function setQuery(changes: Route['query']): void {
  const { view, parts, query } = parseRoute(location.hash);
  history.replaceState(null, '', hrefOf(view, parts, { ...query, ...changes }));
  dispatchEvent(new Event(REPLACED));
}
