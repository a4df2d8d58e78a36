import type { ErrorEvent, LongWork, ToolCall } from './chat.js';

export interface ThreadSummary {
  id: string;
  title: string;
  /** Whoever made it. Only they and admins see it. */
  owner: string;
  created_at: string;
  updated_at: string;
  /** Present while a turn is under way. A `waiting` one needs an approval. */
  turn?: 'running' | 'waiting';
}

/** Newest first. Pass `after` back for the next page. */
export interface ThreadPage {
  data: ThreadSummary[];
  has_more: boolean;
  after: string | null;
}

/** A call's part in an approval. The calls that were asked about together share its id and summary. */
export interface CallApproval {
  approval_id: string;
  summary: string;
  description: string;
  state: 'waiting' | 'approved' | 'declined' | 'lapsed';
  answered_by?: string;
}

/** What became of long work, or what its agent asks. */
export interface Report extends LongWork {
  state: 'done' | 'warning' | 'failed' | 'asks';
  title?: string;
  /** The server's sentence. */
  message: string;
  /** The agent's answer or question. */
  detail?: string;
}

export type ThreadItem = {
  id: string;
  created_at: string;
  /** Set on the last item of a turn that a person stopped. */
  stopped?: true;
} & (
  | { type: 'user'; text: string }
  /** With `report` the service wrote it and not the model, and `text` says the same in words. */
  | { type: 'assistant'; text: string; report?: Report }
  | { type: 'tool'; call: ToolCall; approval?: CallApproval }
  | { type: 'error'; error: ErrorEvent }
);

export interface Thread extends ThreadSummary {
  /** Oldest first. */
  items: ThreadItem[];
}

/** `append` continues the text of an item that was sent before. A whole item is new, or replaces the one of its id. */
export type ItemChange = ThreadItem | { id: string; append: string };

/** A frame of /ws/threads/{id}. The first is `thread`, or else `gone`. */
export type ThreadEvent =
  | { event: 'thread'; data: Thread }
  | { event: 'changes'; data: ThreadSummary & { changes: ItemChange[] } }
  | { event: 'gone'; data: { id: string } };
