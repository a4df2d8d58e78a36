import type { Deadline } from '@quarterdeck/base';
import type { Chat, ChatCost, ChatDiff, Workspace } from '@quarterdeck/coder-client';
import type { PullRequest } from '../agent.js';
import type { Project, Role } from './project-repository.js';

/** What a chat or a task is doing, whatever state its workspace is in. */
export interface Activity {
  state: 'starting' | 'idle' | 'busy' | 'stopped' | 'failed' | 'disconnected';
  reason?: string;
  /** Present when the state tells how a turn ended, which later input outdates. */
  report?: { time: string | undefined };
  /** A task that has said nothing since its latest build. */
  isUnreported?: boolean;
  /** Busy, but it will not go on by itself. */
  needsPerson?: boolean;
}

export interface LogEntry {
  id: number;
  type: 'input' | 'output' | 'tool' | 'system';
  time: string | null;
  content: string;
  /** A chat message's own words, without reasoning and tool calls. */
  said?: string;
}

export interface Log {
  /** Newest first. */
  entries: LogEntry[];
  /** False when older entries were left unread. */
  isComplete: boolean;
  /** A stored copy of the last entries, from an agent that is not running. */
  isSnapshot: boolean;
}

export interface Delivery {
  queued: boolean;
  warnings: string[];
}

export type WhenBusy = 'queue' | 'interrupt';

export interface Interruption {
  /** False when there was nothing to interrupt. */
  wasWorking: boolean;
  /** False when time ran out before the turn was seen to end. */
  hasEnded: boolean;
  /** The messages that run next, or that were dropped. */
  queue: string[];
}

export interface Wait {
  signal: AbortSignal;
  deadline: Deadline;
}

/** A chat or a task: what makes a workspace an agent. */
export interface Conversation {
  kind: 'chat' | 'task';
  id: string;
  activity: Activity;
  /** The newest word on the work. */
  lastReport: string | undefined;
  pullRequest?: PullRequest;
  /** A chat's branch and the size of its changes, with or without a pull request. */
  diffStatus?: Chat['diff_status'];
  /** Whether it waits for the licence's capacity. Only chats do. */
  isQueued?(signal: AbortSignal): Promise<boolean>;
  /** Whether the workspace is known to exist for this conversation alone. */
  ownsWorkspace: boolean;
  /** Whether it answers while its workspace is down. */
  runsOnServer: boolean;
  send(input: string, whenBusy: WhenBusy, wait: Wait): Promise<Delivery>;
  interrupt(options: { clearQueue: boolean }, wait: Wait): Promise<Interruption>;
  /** Reads back from the newest entry, at least until `isEnough`. */
  readLog(isEnough: (entries: LogEntry[]) => boolean, signal: AbortSignal): Promise<Log>;
  /** Coder keeps a diff and a cost for chats only. */
  readDiff?(signal: AbortSignal): Promise<ChatDiff>;
  readCost?(signal: AbortSignal): Promise<ChatCost | undefined>;
  deleteWorkspace(signal: AbortSignal): Promise<void>;
  /** Clears away what outlives the workspace. False if time ran out first. */
  archive(wait: Wait): Promise<boolean>;
}

export interface AgentRecord {
  workspace: Workspace;
  conversation: Conversation;
}

export interface NewAgent {
  name: string;
  task: string;
  project: Project;
  role: Role | undefined;
  /** Rich parameters, for a source that takes them. */
  parameters?: { name: string; value: string }[];
}

/** One generation of Coder's agent API. */
export interface ConversationSource {
  readonly kind: Conversation['kind'];
  /** Reads all conversations, and gives the function that picks a workspace's from them. */
  index(signal: AbortSignal): Promise<(workspace: Workspace) => Conversation | undefined>;
  find(workspace: Workspace, signal: AbortSignal): Promise<Conversation | undefined>;
  /** Makes the workspace and its conversation. A failure halfway says what exists. */
  create(agent: NewAgent, signal: AbortSignal): Promise<AgentRecord>;
  /** Makes an agent of a workspace that exists. */
  attach(workspace: Workspace, task: string, signal: AbortSignal): Promise<AgentRecord>;
  /** What is left of an agent of this name whose workspace is gone. */
  leftovers(name: string, signal: AbortSignal): Promise<Pick<Conversation, 'archive'>[]>;
}
