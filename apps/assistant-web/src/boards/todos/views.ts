import type { Can } from './abilities.js';

export interface View {
  label: string;
  empty: string;
  /** The arguments of `list_todos`. */
  filter: Record<string, string | boolean>;
}

export const VIEWS = {
  active: { label: 'Active', empty: 'No active todos', filter: { status: 'active' } },
  ready: { label: 'Ready', empty: 'Nothing is ready', filter: { ready: true } },
  today: { label: 'Due by today', empty: 'Nothing is due by today', filter: { due_to: 'today' } },
  week: {
    label: 'Due this week',
    empty: 'Nothing is due this week',
    filter: { due_date_filter: 'this_week' },
  },
  done: {
    label: 'Done this week',
    empty: 'Nothing was done this week',
    filter: { completed_from: 'this week', sort: 'completed_at' },
  },
  completed: { label: 'Completed', empty: 'No completed todos', filter: { status: 'completed' } },
  archived: { label: 'Archived', empty: 'No archived todos', filter: { status: 'archived' } },
  deleted: { label: 'Deleted', empty: 'No deleted todos', filter: { status: 'deleted' } },
} satisfies Record<string, View>;

export type ViewName = keyof typeof VIEWS;

export const viewsOffered = (can: Can): [string, View][] =>
  Object.entries(VIEWS).filter(([, { filter }]) =>
    Object.keys(filter).every((argument) => argument === 'status' || can('list_todos', argument)),
  );
