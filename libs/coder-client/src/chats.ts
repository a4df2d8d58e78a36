import { linkedController } from '@quarterdeck/base';
import type { HttpResponse, Socket } from '@quarterdeck/http';
import * as z from 'zod';
import { allPages } from './all-pages.js';
import { ChatAccess } from './chat-access.js';
import { Chat, ChatCost, ChatDiff, ChatEvent, Delivery, GitMessage, MessagePage } from './chat-shapes.js';
import { CoderError, explanationOf, foreignNotFound, unlessStatus } from './errors.js';
import { listOf, reference } from './fields.js';
import { route, type Transport } from './transport.js';
import type { Workspace } from './workspaces.js';

/** What is left out stays as it was. A `plan_mode` of "" ends that mode. */
export interface TurnOptions {
  model_config_id?: string;
  reasoning_effort?: string;
  plan_mode?: 'plan' | '';
}

export interface NewChat extends TurnOptions {
  organizationId: string | undefined;
  workspaceId: string;
  prompt: string;
  labels: Record<string, string>;
  system_prompt?: string;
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
  readonly access: ChatAccess;

  constructor(
    private readonly transport: Transport,
    /** Such as `/api/v2/chats`. */
    readonly path: string,
  ) {
    this.access = new ChatAccess(transport, path);
  }

  /** What differs between versions and shows in no answer. */
  get traits(): { hasPlanMode: boolean; timeShowsProgress: boolean; waitingMayHaveQueue: boolean } {
    return {
      hasPlanMode: !this.transport.isBefore(33),
      timeShowsProgress: !this.transport.isBefore(35),
      waitingMayHaveQueue: this.transport.isBefore(35),
    };
  }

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

  /** The latest unarchived root chat that the workspace's owner has in it. */
  async latestOf(
    workspace: Pick<Workspace, 'id' | 'owner_id'>,
    signal?: AbortSignal,
  ): Promise<Chat | undefined> {
    const lookup = this.transport.parse(z.record(z.string(), reference).nullable(), {
      action: "find the workspace's chat",
      path: `${this.path}/by-workspace`,
      query: { workspace_ids: workspace.id },
      signal,
    });
    // A server without this route takes its last segment for a malformed chat id.
    const ids = await unlessStatus(lookup, 400, 404);
    if (ids !== undefined) {
      const id = ids?.[workspace.id];
      if (id === undefined) return undefined;
      const chat = await this.get(id, signal);
      // The route also names sub-agents, and other users' chats that the caller may read.
      if (chat && !chat.parent_chat_id && chat.owner_id === workspace.owner_id) return chat;
    }
    const chats = (await this.list({}, signal)).filter((chat) => chat.workspace_id === workspace.id);
    return chats.sort(newestFirst)[0];
  }

  /** Its first turn begins at once, whatever state the workspace is in. */
  create({ organizationId, workspaceId, prompt, ...rest }: NewChat, signal?: AbortSignal): Promise<Chat> {
    const content = [{ type: 'text', text: prompt }];
    const json = { organization_id: organizationId, workspace_id: workspaceId, content, ...rest };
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
    options: TurnOptions & { busy_behavior: 'queue' | 'interrupt' },
    signal?: AbortSignal,
  ): Promise<z.output<typeof Delivery>> {
    return this.transport.parse(Delivery, {
      action: 'send the message',
      method: 'POST',
      path: this.path + route`/${id}/messages`,
      json: { content: [{ type: 'text', text: input }], ...options },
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

  /**
   * One scan of the repositories that the chat has touched since its workspace started. Undefined if the socket
   * does not open or closes first. With no such repository, older servers say nothing until the signal aborts.
   */
  async scanWorkingTrees(id: string, signal: AbortSignal): Promise<GitMessage | undefined> {
    const { controller, release } = linkedController(signal);
    try {
      return await new Promise((resolve, reject) => {
        this.transport
          .listen(this.path + route`/${id}/stream/git`, GitMessage, resolve, controller.signal)
          .then(async (socket) => {
            socket?.send(JSON.stringify({ type: 'refresh' }));
            await socket?.closed;
            resolve(undefined);
          })
          .catch(reject);
      });
    } finally {
      controller.abort();
      release();
    }
  }

  /** Events of all the caller's chats and their sub-agents. Nothing is replayed. */
  watch(onEvent: (event: ChatEvent) => void, signal: AbortSignal): Promise<Socket | undefined> {
    return this.transport.listen(`${this.path}/watch`, ChatEvent, onEvent, signal);
  }

  /** A text file that a chat holds, such as its plan. */
  async file(fileId: string, signal?: AbortSignal): Promise<string> {
    const path = this.path + route`/files/${fileId}`;
    return (await this.transport.send({ action: "read the chat's file", path, signal })).body.toString();
  }

  /** Sub-agents included. Undefined where Coder lacks the route or keeps costs from this user. */
  cost(id: string, signal?: AbortSignal): Promise<ChatCost | undefined> {
    const path = this.path + route`/${id}/cost`;
    return unlessStatus(this.transport.parse(ChatCost, { action: 'read the cost', path, signal }), 403, 404);
  }

  /** It reaches no sub-agent. A queued message runs next, and a chat in `requires_action` runs on. */
  async interrupt(id: string, signal?: AbortSignal): Promise<void> {
    const path = this.path + route`/${id}/interrupt`;
    await this.transport.send({ action: 'interrupt the chat', method: 'POST', path, signal });
  }

  async dropQueued(id: string, entry: number, signal?: AbortSignal): Promise<void> {
    const path = this.path + route`/${id}/queue/${entry}`;
    await this.transport.send({ action: 'drop a queued message', method: 'DELETE', path, signal });
  }

  /** A chat cannot be deleted, and cannot be archived while it or a sub-agent works. */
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
