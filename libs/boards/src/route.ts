import { useMemo, useSyncExternalStore } from 'react';
import { hrefOf, parseRoute, type Route } from './model/route.js';
import { platform } from './platform.js';

export function useRoute(): Route {
  const { subscribe, get } = platform().address;
  const href = useSyncExternalStore(subscribe, get);
  return useMemo(() => parseRoute(href), [href]);
}

export const navigate = (href: string): void => platform().address.set(href);

/** Changes a filter in the address, without adding a step to the history. */
export function setQuery(changes: Route['query']): void {
  const { address } = platform();
  const { view, parts, query } = parseRoute(address.get());
  address.set(hrefOf(view, parts, { ...query, ...changes }), { replace: true });
}
