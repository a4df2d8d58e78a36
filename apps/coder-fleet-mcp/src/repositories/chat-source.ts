import {
  type Chat,
  type ChatEvent,
  type Chats,
  newestFirst,
  type Workspace,
  type Workspaces,
} from '@quarterdeck/coder-client';
import type { Socket } from '@quarterdeck/http';
import { chatActivity, isWorking } from './activity.js';
import { readCommands } from './chat-commands.js';
import { AGENT_LABEL, type ChatCreation } from './chat-creation.js';
import { activeAmong, interruptChat } from './chat-interruption.js';
import { messagePages, toLogEntry } from './chat-log.js';
import type {
  Access,
  AgentRecord,
  Conversation,
  ConversationSource,
  CreationWait,
  Log,
  LogEntry,
  NewAgent,
  Wait,
} from './conversation.js';
import { readLastChatTurn } from './last-turn.js';
import { chatPullRequest } from './pull-request.js';

const isOurs = (chat: Chat): boolean => AGENT_LABEL in chat.labels;
/** A workspace can have several chats. Ours comes first, so that opening another does not redirect input. */
const byPreference = (a: Chat, b: Chat): number => Number(isOurs(b)) - Number(isOurs(a)) || newestFirst(a, b);

export class ChatSource implements ConversationSource {
  readonly kind = 'chat';

  constructor(
    private readonly chats: Chats,
    private readonly workspaces: Pick<Workspaces, 'get'>,
    private readonly creation: ChatCreation,
  ) {}

  async index(signal: AbortSignal): Promise<(workspace: Workspace) => Conversation | undefined> {
    const preferredLast = (await this.chats.list({}, signal)).sort(byPreference).reverse();
    const byWorkspace = new Map(preferredLast.map((chat) => [chat.workspace_id, chat]));
    return (workspace) => {
      const chat = byWorkspace.get(workspace.id);
      return chat && this.toConversation(chat, workspace);
    };
  }

  async find(workspace: Workspace, signal: AbortSignal): Promise<Conversation | undefined> {
    const labelled = await this.labelled(workspace.name, signal);
    const ours = labelled.sort(newestFirst).find((chat) => chat.workspace_id === workspace.id);
    // Only a chat read by itself says whether it waits for capacity.
    const chat = await (ours ? this.chats.get(ours.id, signal) : this.chats.latestOf(workspace, signal));
    return chat && !chat.archived ? this.toConversation(chat, workspace) : undefined;
  }

  access(organizationId: string | undefined, signal: AbortSignal): Promise<Access> {
    return this.creation.access(organizationId, signal);
  }

  async create(agent: NewAgent, wait: CreationWait): Promise<AgentRecord> {
    const { workspace, chat } = await this.creation.create(agent, wait);
    return { workspace, conversation: this.toConversation(chat, workspace) };
  }

  async attach(existing: Workspace, agent: NewAgent, wait: CreationWait): Promise<AgentRecord> {
    const { workspace, chat } = await this.creation.adopt(existing, agent, wait);
    return { workspace, conversation: this.toConversation(chat, workspace) };
  }

  watch(onEvent: (event: ChatEvent) => void, signal: AbortSignal): Promise<Socket | undefined> {
    return this.chats.watch(onEvent, signal);
  }

  async leftovers(name: string, signal: AbortSignal): Promise<Pick<Conversation, 'archive'>[]> {
    const orphans: Chat[] = [];
    for (const chat of await this.labelled(name, signal)) {
      // The workspace may live on under another name.
      if (!chat.workspace_id || !(await this.workspaces.get(chat.workspace_id, signal))) orphans.push(chat);
    }
    return orphans.map(({ id }) => ({ archive: (wait) => this.archive(id, wait) }));
  }

  private async labelled(name: string, signal: AbortSignal): Promise<Chat[]> {
    const value = name.toLowerCase();
    const chats = await this.chats.list({ label: `${AGENT_LABEL}:${value}` }, signal);
    // A server from before labels ignores the filter.
    return chats.filter((chat) => chat.labels[AGENT_LABEL] === value);
  }

  private toConversation(chat: Chat, workspace: Workspace): Conversation {
    const { traits } = this.chats;
    return {
      kind: 'chat',
      id: chat.id,
      activity: chatActivity(chat),
      modelId: chat.last_model_config_id,
      daemonId: chat.agent_id,
      workingChats: [chat, ...chat.children].filter(isWorking).map(({ id }) => id),
      mayStartWorkspace: traits.waitingMayHaveQueue || activeAmong(chat).length > 0,
      isUnread: chat.has_unread,
      lastReport: [chat.last_turn_summary, chat.summary].filter(Boolean).join(': ') || chat.title,
      pullRequest: chatPullRequest(chat),
      diffStatus: chat.diff_status,
      isQueued: async (signal) => (await this.chats.get(chat.id, signal))?.queued_for_capacity ?? false,
      // A chat can be moved to another workspace, and takes its label along.
      ownsWorkspace: chat.labels[AGENT_LABEL] === workspace.name.toLowerCase(),
      runsOnServer: true,
      send: async (input, busy_behavior, options, { signal }) => {
        const sent = await this.chats.send(chat.id, input, { busy_behavior, ...options }, signal);
        return { queued: sent.queued ?? false, warnings: sent.warnings ?? [] };
      },
      interrupt: ({ clearQueue }, wait) => interruptChat(this.chats, chat.id, clearQueue, wait),
      readLog: (isEnough, signal) => this.readLog(chat.id, isEnough, signal),
      readLastTurn: (signal) => readLastChatTurn(this.chats, chat.id, signal),
      readProgress: traits.timeShowsProgress ? undefined : (signal) => this.newestMessageTime(chat, signal),
      readCommands: (signal) => readCommands(this.chats, chat, signal),
      findReplacement: async (signal) => {
        const id = (await this.chats.get(chat.id, signal))?.workspace_id;
        return id && id !== workspace.id ? (await this.workspaces.get(id, signal))?.name : undefined;
      },
      readDiff: (signal) => this.chats.diff(chat.id, signal),
      scanWorkingTrees: (signal) => this.chats.scanWorkingTrees(chat.id, signal),
      readCost: (signal) => this.chats.cost(chat.id, signal),
      archive: (wait) => this.archive(chat.id, wait),
    };
  }

  private async readLog(
    id: string,
    isEnough: (entries: LogEntry[]) => boolean,
    signal: AbortSignal,
  ): Promise<Log> {
    const entries: LogEntry[] = [];
    for await (const { messages, isLast } of messagePages(this.chats, id, signal)) {
      entries.push(...messages.map(toLogEntry));
      if (!isLast && isEnough(entries)) return { entries, isComplete: false, isSnapshot: false };
    }
    return { entries, isComplete: true, isSnapshot: false };
  }

  private async newestMessageTime(chat: Chat, signal: AbortSignal): Promise<string | undefined> {
    const pages = await Promise.all(
      activeAmong(chat).map(({ id }) => this.chats.messages(id, { limit: 1 }, signal)),
    );
    return pages
      .flatMap(({ messages }) => messages[0]?.created_at ?? [])
      .sort()
      .at(-1);
  }

  private async archive(id: string, wait: Wait): Promise<boolean> {
    const chat = await this.chats.get(id, wait.signal);
    if (activeAmong(chat).length > 0 && !(await interruptChat(this.chats, id, true, wait)).hasEnded)
      return false;
    if (chat && !chat.archived) await this.chats.archive(id, wait.signal);
    return true;
  }
}
