import type { HttpResponse } from '@quarterdeck/http';
import * as z from 'zod';
import { allPages } from './all-pages.js';
import { CoderError, explanationOf, foreignNotFound, unlessStatus } from './errors.js';
import { count, flag, listOf, maybe, reference, required, text, time } from './fields.js';
import { route, type Transport } from './transport.js';

const Chat = z.object({
  id: required,
  workspace_id: reference,
  parent_chat_id: reference,
  root_chat_id: reference,
  title: text,
  status: text,
  // Early servers send a plain string.
  last_error: maybe(z.union([required, z.object({ message: required }).transform(({ message }) => message)])),
  last_turn_summary: text,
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
  updated_at: time,
});
export type Chat = z.output<typeof Chat>;

const Part = z.object({
  type: text,
  text,
  tool_name: text,
  args: z.unknown().optional(),
  result: z.unknown().optional(),
  is_error: flag,
});
const ChatMessage = z.object({ id: z.number(), created_at: time, role: text, content: listOf(Part) });
export type ChatMessage = z.output<typeof ChatMessage>;

const MessagePage = z.object({
  messages: listOf(ChatMessage),
  queued_messages: listOf(z.object({ id: z.number(), content: listOf(Part) })),
  has_more: flag,
});
export type MessagePage = z.output<typeof MessagePage>;

const Delivery = z.object({ queued: flag, warnings: maybe(listOf(z.string())) });

const ChatDiff = z.object({ branch: text, pull_request_url: text, diff: text });
export type ChatDiff = z.output<typeof ChatDiff>;

const ChatCost = z.object({ total_cost_micros: count, request_count: count, unpriced_request_count: count });
export type ChatCost = z.output<typeof ChatCost>;

export interface NewChat {
  organizationId: string | undefined;
  workspaceId: string;
  prompt: string;
  labels: Record<string, string>;
}

const PAGE_SIZE = 1000;
/** A server may send fewer rows than asked for, but hardly fewer than it sends unasked. */
const CODER_PAGE_SIZE = 50;

function fullQueue(response: HttpResponse): CoderError | undefined {
  if (response.status !== 429 || !/queue/i.test(explanationOf(response))) return undefined;
  return new CoderError(429, 'limit_exceeded', "The chat's queue of messages is full. Nothing was sent.", {
    hint: 'Send it again once the agent has worked some of them off.',
    retryable: true,
  });
}

/** Chats: the agent loop runs in Coder's server. */
export class Chats {
  constructor(
    private readonly transport: Transport,
    /** Such as `/api/v2/chats`. */
    readonly path: string,
  ) {}

  /** The caller's unarchived root chats, or those of them with a `key:value` label. */
  list({ label }: { label?: string }, signal?: AbortSignal): Promise<Chat[]> {
    return allPages(async (offset) => {
      const query = { label, limit: PAGE_SIZE, offset };
      const rows = await this.transport.parse(listOf(Chat), {
        action: 'list chats',
        path: this.path,
        query,
        signal,
      });
      return { rows, isLast: rows.length < CODER_PAGE_SIZE };
    });
  }

  get(id: string, signal?: AbortSignal): Promise<Chat | undefined> {
    const path = this.path + route`/${id}`;
    const request = { action: 'read the chat', path, specialError: foreignNotFound, signal };
    return unlessStatus(this.transport.parse(Chat, request), 404);
  }

  /** The workspace's latest unarchived root chat. */
  async latestOf(workspaceId: string, signal?: AbortSignal): Promise<Chat | undefined> {
    const lookup = this.transport.parse(z.record(z.string(), reference).nullable(), {
      action: "find the workspace's chat",
      path: `${this.path}/by-workspace`,
      query: { workspace_ids: workspaceId },
      signal,
    });
    // A server without this route takes its last segment for a malformed chat id.
    const ids = await unlessStatus(lookup, 400, 404);
    if (ids === undefined) {
      const chats = (await this.list({}, signal)).filter((chat) => chat.workspace_id === workspaceId);
      return chats.sort(newestFirst)[0];
    }
    const id = ids?.[workspaceId];
    const chat = id === undefined ? undefined : await this.get(id, signal);
    return chat?.parent_chat_id ? this.get(chat.root_chat_id ?? chat.parent_chat_id, signal) : chat;
  }

  create({ organizationId, workspaceId, prompt, labels }: NewChat, signal?: AbortSignal): Promise<Chat> {
    const content = [{ type: 'text', text: prompt }];
    const json = { organization_id: organizationId, workspace_id: workspaceId, content, labels };
    return this.transport.parse(Chat, {
      action: 'create the chat',
      method: 'POST',
      path: this.path,
      json,
      signal,
    });
  }

  send(
    id: string,
    input: string,
    whenBusy: 'queue' | 'interrupt',
    signal?: AbortSignal,
  ): Promise<z.output<typeof Delivery>> {
    return this.transport.parse(Delivery, {
      action: 'send the message',
      method: 'POST',
      path: this.path + route`/${id}/messages`,
      json: { content: [{ type: 'text', text: input }], busy_behavior: whenBusy },
      specialError: fullQueue,
      signal,
    });
  }

  /** Newest first, at most 200. The queue is filled in only without `before_id`. */
  messages(
    id: string,
    query: { limit: number; before_id?: number },
    signal?: AbortSignal,
  ): Promise<MessagePage> {
    const path = this.path + route`/${id}/messages`;
    return this.transport.parse(MessagePage, {
      action: 'read the conversation',
      path,
      query,
      isLog: true,
      signal,
    });
  }

  /** Coder fetches it from the git host, so it holds only what was pushed. */
  diff(id: string, signal?: AbortSignal): Promise<ChatDiff> {
    const path = this.path + route`/${id}/diff`;
    return this.transport.parse(ChatDiff, { action: 'read the diff', path, isLog: true, signal });
  }

  /** Sub-agents included. Undefined where Coder lacks the route or keeps costs from this user. */
  cost(id: string, signal?: AbortSignal): Promise<ChatCost | undefined> {
    const path = this.path + route`/${id}/cost`;
    return unlessStatus(this.transport.parse(ChatCost, { action: 'read the cost', path, signal }), 403, 404);
  }

  /** A queued message runs next. */
  async interrupt(id: string, signal?: AbortSignal): Promise<void> {
    const path = this.path + route`/${id}/interrupt`;
    await this.transport.send({ action: 'interrupt the chat', method: 'POST', path, signal });
  }

  async dropQueued(id: string, entry: number, signal?: AbortSignal): Promise<void> {
    const path = this.path + route`/${id}/queue/${entry}`;
    await this.transport.send({ action: 'drop a queued message', method: 'DELETE', path, signal });
  }

  /** A chat cannot be deleted, and cannot be archived while it works. */
  async archive(id: string, signal?: AbortSignal): Promise<void> {
    const path = this.path + route`/${id}`;
    await this.transport.send({
      action: 'archive the chat',
      method: 'PATCH',
      path,
      json: { archived: true },
      signal,
    });
  }
}

export function newestFirst(a: Chat, b: Chat): number {
  return (b.updated_at ?? '').localeCompare(a.updated_at ?? '');
}
