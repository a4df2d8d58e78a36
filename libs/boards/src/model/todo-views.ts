interface TodoView {
  name: string;
  label: string;
  empty: string;
  /** The arguments of `list_todos`. */
  filter: Record<string, unknown>;
}

const shelf = (status: string, label: string): TodoView => ({
  name: status,
  label,
  empty: status === 'all' ? 'No todos' : `No ${status} todos`,
  filter: { status },
});

const VIEWS: TodoView[] = [
  shelf('active', 'Active'),
  { name: 'ready', label: 'Ready', empty: 'Nothing is ready', filter: { ready: true } },
  { name: 'today', label: 'Due by today', empty: 'Nothing is due by today', filter: { due_to: 'today' } },
  {
    name: 'week',
    label: 'Due this week',
    empty: 'Nothing is due this week',
    filter: { due_date_filter: 'this_week' },
  },
  {
    name: 'done',
    label: 'Done this week',
    empty: 'Nothing was done this week',
    filter: { completed_from: 'this week', sort: 'completed_at' },
  },
  shelf('completed', 'Completed'),
  shelf('archived', 'Archived'),
  shelf('all', 'All'),
  shelf('deleted', 'Deleted'),
];

/** The name of the view that has the filters of an opening call. */
export const ASKED = 'asked';

export interface TodoRequest {
  view: TodoView;
  /** The views that the server has, and that go with the search. */
  offered: TodoView[];
  tool: 'list_todos' | 'search_todos';
  args: object;
  /** A tag may also have been stored with its sign, which takes a second request. */
  signedArgs?: object;
}

/**
 * What to ask for a view and a search. `takes` says whether `list_todos` has an argument.
 * `asked` adds a view with these filters, which is then the default.
 * Tags narrow any view. Text is searched by status only, so it widens a view such as "today" to its status.
 */
export function requestFor(
  name: string | undefined,
  search: string,
  takes: (argument: string) => boolean,
  asked?: Record<string, unknown>,
): TodoRequest {
  const words = search.split(/\s+/).filter(Boolean);
  const isByTags = words.length > 0 && takes('tags') && words.every((word) => /^#[^#]/.test(word));
  const isByText = words.length > 0 && !isByTags;
  const all = asked
    ? [{ name: ASKED, label: 'As asked', empty: 'No todo matches', filter: asked }, ...VIEWS]
    : VIEWS;
  // The server has answered the opening call, so its filters hold even where no tool can be called.
  const offered = all.filter(({ filter }) =>
    Object.keys(filter).every(
      (argument) => argument === 'status' || (!isByText && (filter === asked || takes(argument))),
    ),
  );
  const named = (wanted?: string): TodoView | undefined => offered.find((each) => each.name === wanted);
  const view = named(name ?? ASKED) ?? named(name === 'done' ? 'completed' : 'active')!;
  if (isByText)
    return { view, offered, tool: 'search_todos', args: { ...view.filter, keyword: search.trim() } };
  if (!isByTags) return { view, offered, tool: 'list_todos', args: view.filter };
  const args = { ...view.filter, tags: words.map((word) => word.slice(1)) };
  return { view, offered, tool: 'list_todos', args, signedArgs: { ...args, tags: words } };
}
