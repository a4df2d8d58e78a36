/** One thing that needs a person, as its server's `quarterdeck://attention` gives it. */
export interface InboxItem {
  /** Unique within its server, and the same for as long as the cause lasts. */
  id: string;
  server: string;
  kind: string;
  urgency: 'high' | 'normal' | 'low';
  /** The process, agent, session or todo, as its server's tools name it. */
  subject: string;
  /** What people call the subject, if that differs. */
  title?: string;
  summary: string;
  since: string | null;
  next: { tool: string; arguments: Record<string, unknown> };
  /** The host of a process, where there are several. */
  host?: string;
  /** Set if it is not the operator's. */
  owner?: string;
  /** What a session is for, such as `todo:5`. */
  reference?: string;
  /** The subject that started this one, directly or through others. */
  root?: string;
  /** What a session asks, for `answer_agent_request`. */
  request_id?: string;
  request_kind?: 'permission' | 'question';
}

/** How far the inbox can be trusted about one server. One that is not configured has no entry. */
export interface InboxSource {
  server: string;
  /** With `unavailable`, the items are those of its last answer. With `partial`, some may be missing. */
  state: 'ok' | 'partial' | 'connecting' | 'unavailable';
  count: number;
  /** When it last answered. */
  read_at: string | null;
  problem?: { message: string; hint: string };
}

export interface Inbox {
  /** Most urgent first, and at most the request's `limit`. */
  items: InboxItem[];
  total_count: number;
  sources: InboxSource[];
  /** Asking sooner gives the same answer. */
  refresh_in_ms: number;
}

/** What a shared read adds to its tool's envelope. */
export interface SharedRead {
  /** How long ago the server gave this answer. */
  age_ms: number;
  refresh_in_ms: number;
  /** The server has not answered yet, so the envelope is a timeout. The read goes on. */
  is_pending?: true;
  /** With `is_pending`: its last answer took about as long, so it is slow and not frozen. */
  is_on_pace?: boolean;
}
