import type { ErrorEvent, ToolCall } from './chat.js';

export interface ThreadSummary {
  id: string;
  title: string;
  /** Whoever made it. Only they and admins see it. */
  owner: string;
  created_at: string;
  updated_at: string;
}

/** Newest first. Pass `after` back for the next page. */
export interface ThreadPage {
  data: ThreadSummary[];
  has_more: boolean;
  after: string | null;
}

export type ThreadItem = { id: string; created_at: string } & (
  | { type: 'user'; text: string }
  | { type: 'assistant'; text: string }
  | { type: 'tool'; call: ToolCall }
  | { type: 'error'; error: ErrorEvent }
);

export interface Thread extends ThreadSummary {
  /** Oldest first. */
  items: ThreadItem[];
}
