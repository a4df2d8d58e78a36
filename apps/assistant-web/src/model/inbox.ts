import type { Inbox, InboxItem } from '@quarterdeck/assistant-wire';
import { hrefOf, type ViewName } from '@quarterdeck/boards/model';

const VIEWS: Record<string, ViewName | undefined> = {
  'orchestrator-mcp': 'sessions',
  'coder-fleet-mcp': 'agents',
  'supervisord-mcp': 'processes',
  'todo-mcp': 'todos',
};

/** Undefined for a server that the page has no view for. */
export const viewOfServer = (server: string): ViewName | undefined => VIEWS[server];

/** Where an item's subject is shown. */
export function hrefOfItem({
  server,
  kind,
  subject,
  host,
}: Pick<InboxItem, 'server' | 'kind' | 'subject' | 'host'>): string | undefined {
  const view = viewOfServer(server);
  if (view === 'todos') return hrefOf(view, [], { id: subject });
  return view && hrefOf(view, kind === 'session_ready' ? [subject, 'changes'] : [subject], { host });
}

/** The row's icon already says whether it is about a session, an agent, a process or a todo. */
export const wordFor = (kind: string): string =>
  kind.replace(/^[a-z]+_/, '').replace(/^(ready|unreviewed)$/, 'to review');

/** So many items of one kind show at first, so that no kind buries the others. */
const shownAtFirst = (kind: string): number => (kind === 'todo_overdue' ? 5 : 10);

export interface Folded {
  items: InboxItem[];
  /** For each server with more: how many, and whether the page has some of them at hand. */
  rests: { server: string; count: number; canUnfold: boolean }[];
}

export function fold({ items, sources }: Pick<Inbox, 'items' | 'sources'>, unfolded: string[]): Folded {
  const seen = new Map<string, number>();
  const shown = items.filter(({ server, kind }) => {
    seen.set(kind, (seen.get(kind) ?? 0) + 1);
    return unfolded.includes(server) || seen.get(kind)! <= shownAtFirst(kind);
  });
  const rests = sources.map(({ server, count }) => {
    const countIn = (list: InboxItem[]): number => list.filter((item) => item.server === server).length;
    return { server, count: count - countIn(shown), canUnfold: countIn(items) > countIn(shown) };
  });
  return { items: shown, rests: rests.filter(({ count }) => count > 0) };
}
