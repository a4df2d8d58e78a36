import * as z from 'zod';
import { count, flag, listOf, maybe, reference, required, text, time } from './fields.js';

/** Early servers send a plain string. The message is renamed, since errors are masked otherwise than reports. */
const TurnError = z
  .preprocess(
    (error) => (typeof error === 'string' ? { message: error } : error),
    z.object({ message: required, detail: text, kind: text, retryable: flag }),
  )
  .transform(({ message, ...rest }) => ({ cause: message, ...rest }));

const SingleChat = z.object({
  id: required,
  owner_id: reference,
  workspace_id: reference,
  /** The workspace daemon that its tools use. */
  agent_id: reference,
  parent_chat_id: reference,
  title: text,
  status: text,
  plan_mode: text,
  last_model_config_id: reference,
  last_error: maybe(TurnError),
  /** A label of a few words. `summary` covers the whole chat. */
  last_turn_summary: text,
  summary: text,
  /** Only opening the chat in Coder marks it as read. */
  has_unread: flag,
  labels: z.record(z.string(), z.string()).catch({}),
  archived: flag,
  queued_for_capacity: flag,
  diff_status: maybe(
    z.object({
      url: text,
      pr_number: count,
      pull_request_state: text,
      pull_request_title: text,
      pull_request_draft: flag,
      changes_requested: flag,
      approved: flag,
      additions: count,
      deletions: count,
      changed_files: count,
      head_branch: text,
      base_branch: text,
    }),
  ),
  /** Moves with the status, and from 2.35 also with each request to the model. */
  updated_at: time,
});
export type SingleChat = z.output<typeof SingleChat>;

/** `children` are its sub-agents, which have none of their own. */
export const Chat = SingleChat.extend({ children: listOf(SingleChat) });
export type Chat = z.output<typeof Chat>;

const BareEvent = z.object({ kind: text, chat: SingleChat });
/** Early servers wrap it. */
export const ChatEvent = z.union([BareEvent, z.object({ data: BareEvent }).transform(({ data }) => data)]);
export type ChatEvent = z.output<typeof ChatEvent>;

const Part = z.object({
  type: text,
  text,
  tool_call_id: text,
  tool_name: text,
  args: z.unknown().optional(),
  result: z.unknown().optional(),
  is_error: flag,
});
const ChatMessage = z.object({ id: z.number(), created_at: time, role: text, content: listOf(Part) });
export type ChatMessage = z.output<typeof ChatMessage>;

export const MessagePage = z.object({
  messages: listOf(ChatMessage),
  queued_messages: listOf(z.object({ id: z.number(), content: listOf(Part) })),
  has_more: flag,
});
export type MessagePage = z.output<typeof MessagePage>;

export const Delivery = z.object({ queued: flag, warnings: maybe(listOf(z.string())) });

export const ChatDiff = z.object({ branch: text, pull_request_url: text, diff: text });
export type ChatDiff = z.output<typeof ChatDiff>;

export const ChatCost = z
  .object({
    total_cost_micros: count,
    unpriced_request_count: count,
    // Its name in 2.36.0.
    unpriced_messages_having_usage_count: count,
  })
  .transform(({ unpriced_messages_having_usage_count: earlier, ...cost }) => ({
    ...cost,
    unpriced_request_count: cost.unpriced_request_count ?? earlier,
  }));
export type ChatCost = z.output<typeof ChatCost>;

/** `unified_diff` is against HEAD and includes untracked files. Over 3 MiB it is a sentence instead. */
const WorkingTree = z.object({ repo_root: required, branch: text, unified_diff: text, removed: flag });
export type WorkingTree = z.output<typeof WorkingTree>;

export const GitMessage = z.object({ type: text, message: text, repositories: listOf(WorkingTree) });
export type GitMessage = z.output<typeof GitMessage>;
