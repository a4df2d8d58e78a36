import { pollUntil } from '@quarterdeck/base';
import {
  type Chat,
  type Chats,
  newestFirst,
  type Workspace,
  type Workspaces,
} from '@quarterdeck/coder-client';
import { unlessStatus } from '@quarterdeck/coder-client/rules';
import { chatActivity } from './activity.js';
import { toLogEntry } from './chat-log.js';
import type {
  AgentRecord,
  Conversation,
  ConversationSource,
  Interruption,
  Log,
  LogEntry,
  NewAgent,
  Wait,
} from './conversation.js';
import { explainHalfway, explainUncertain } from './creation-errors.js';
import { chatPullRequest } from './pull-request.js';

/** Marks the chats that we create. Its value, the agent's name in lower case, outlasts the workspace. */
const AGENT_LABEL = 'quarterdeck.agent';

const isOurs = (chat: Chat): boolean => AGENT_LABEL in chat.labels;
const isQuiet = (chat: Chat | undefined): boolean => !chat || chatActivity(chat).state !== 'busy';
/** A workspace can have several chats. Ours comes first, so that opening another does not redirect input. */
const byPreference = (a: Chat, b: Chat): number => Number(isOurs(b)) - Number(isOurs(a)) || newestFirst(a, b);

export class ChatSource implements ConversationSource {
  readonly kind = 'chat';

  constructor(
    private readonly chats: Chats,
    private readonly workspaces: Workspaces,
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
    const chat = await (ours ? this.chats.get(ours.id, signal) : this.chats.latestOf(workspace.id, signal));
    return chat && !chat.archived ? this.toConversation(chat, workspace) : undefined;
  }

  async create(
    { name, task, project, role, parameters }: NewAgent,
    signal: AbortSignal,
  ): Promise<AgentRecord> {
    const workspace = await this.workspaces
      .create(
        {
          name,
          template_id: project.id,
          template_version_preset_id: role?.id,
          rich_parameter_values: parameters,
        },
        signal,
      )
      .catch(explainUncertain);
    return this.attach(
      { ...workspace, organization_id: workspace.organization_id ?? project.organization_id },
      task,
      signal,
    );
  }

  async attach(workspace: Workspace, task: string, signal: AbortSignal): Promise<AgentRecord> {
    const { id: workspaceId, organization_id: organizationId, name } = workspace;
    const chat = await this.chats
      .create(
        {
          organizationId,
          workspaceId,
          prompt: task,
          labels: { [AGENT_LABEL]: name.toLowerCase() },
        },
        signal,
      )
      .catch((error: unknown) =>
        explainHalfway(`The workspace "${name}" exists, but is no agent until it has a chat.`, error),
      );
    return { workspace, conversation: this.toConversation(chat, workspace) };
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
    return {
      kind: 'chat',
      id: chat.id,
      activity: chatActivity(chat),
      lastReport: chat.last_turn_summary ?? chat.title,
      pullRequest: chatPullRequest(chat),
      diffStatus: chat.diff_status,
      isQueued: async (signal) => (await this.chats.get(chat.id, signal))?.queued_for_capacity ?? false,
      // A chat can be moved to another workspace, and takes its label along.
      ownsWorkspace: chat.labels[AGENT_LABEL] === workspace.name.toLowerCase(),
      runsOnServer: true,
      send: async (input, whenBusy, { signal }) => {
        const { queued = false, warnings = [] } = await this.chats.send(chat.id, input, whenBusy, signal);
        return { queued, warnings };
      },
      interrupt: ({ clearQueue }, wait) => this.interrupt(chat.id, clearQueue, wait),
      readLog: (isEnough, signal) => this.readLog(chat.id, isEnough, signal),
      readDiff: (signal) => this.chats.diff(chat.id, signal),
      readCost: (signal) => this.chats.cost(chat.id, signal),
      deleteWorkspace: async (signal) =>
        void (await this.workspaces.startBuild(workspace.id, 'delete', signal)),
      archive: (wait) => this.archive(chat.id, wait),
    };
  }

  private async readLog(
    id: string,
    isEnough: (entries: LogEntry[]) => boolean,
    signal: AbortSignal,
  ): Promise<Log> {
    const entries: LogEntry[] = [];
    for (;;) {
      const page = await this.chats.messages(id, { limit: 200, before_id: entries.at(-1)?.id }, signal);
      entries.push(...page.messages.map(toLogEntry));
      const isComplete = page.messages.length === 0 || page.has_more === false;
      if (isComplete || isEnough(entries)) return { entries, isComplete, isSnapshot: false };
    }
  }

  private async interrupt(
    id: string,
    clearQueue: boolean,
    { signal, deadline }: Wait,
  ): Promise<Interruption> {
    const read = (): Promise<Chat | undefined> => this.chats.get(id, signal);
    const isEnding = (chat: Chat | undefined): boolean => chat?.status === 'interrupting';
    // The queue goes first, since its next message leaves it as soon as the turn ends.
    const { queued_messages: entries } = await this.chats.messages(id, { limit: 1 }, signal);
    const queue = entries.map(({ content }) => content.map(({ text }) => text ?? '').join('\n'));
    for (const entry of clearQueue ? entries : [])
      await unlessStatus(this.chats.dropQueued(id, entry.id, signal), 404, 409);

    const chat = await read();
    const wasWorking =
      isEnding(chat) ||
      (!isQuiet(chat) &&
        (await unlessStatus(
          this.chats.interrupt(id, signal).then(() => true),
          409,
        )));
    if (!wasWorking) return { wasWorking: false, hasEnded: true, queue };
    const goesOn = queue.length > 0 && !clearQueue;
    const { done } = await pollUntil(read, (now) => (goesOn ? !isEnding(now) : isQuiet(now)), {
      signal,
      deadline,
      intervalMs: 100,
      maxIntervalMs: 1000,
    });
    return { wasWorking, hasEnded: done, queue };
  }

  private async archive(id: string, wait: Wait): Promise<boolean> {
    const chat = await this.chats.get(id, wait.signal);
    if (!isQuiet(chat) && !(await this.interrupt(id, true, wait)).hasEnded) return false;
    if (chat && !chat.archived) await this.chats.archive(id, wait.signal);
    return true;
  }
}
