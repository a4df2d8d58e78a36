const VIEW_NAMES = ['inbox', 'sessions', 'agents', 'processes', 'todos', 'rules', 'chat'] as const;
export type ViewName = (typeof VIEW_NAMES)[number];

/** `#/sessions/ID/changes?path=a` is the view `sessions`, the parts `ID` and `changes`, and a query. */
export interface Route {
  view: ViewName;
  parts: string[];
  query: Record<string, string | undefined>;
}

function decode(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    return part;
  }
}

/** Any other fragment, such as that of a sign-in link, is the inbox. */
export function parseRoute(hash: string): Route {
  const [, path = '', query = ''] = /^#\/([^?]*)\??([^]*)$/.exec(hash) ?? [];
  const [name, ...parts] = path.split('/').filter(Boolean).map(decode);
  const view = VIEW_NAMES.find((each) => each === name);
  if (!view) return { view: 'inbox', parts: [], query: {} };
  return { view, parts, query: Object.fromEntries(new URLSearchParams(query)) };
}

/** Empty values are left out of the query. */
export function hrefOf(view: ViewName, parts: string[] = [], query: Route['query'] = {}): string {
  const given = Object.entries(query).filter((pair): pair is [string, string] => Boolean(pair[1]));
  const search = new URLSearchParams(given).toString();
  return `#/${[view, ...parts].map(encodeURIComponent).join('/')}${search && `?${search}`}`;
}
