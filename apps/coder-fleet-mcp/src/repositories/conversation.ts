import type { AppError, Deadline } from '@quarterdeck/base';
import type {
  Chat,
  ChatCost,
  ChatDiff,
  ChatEvent,
  GitMessage,
  Model,
  TurnOptions,
  Workspace,
} from '@quarterdeck/coder-client';
import type { Socket } from '@quarterdeck/http';
import type { PullRequest } from '../agent.js';
import type { Project, Role } from './project-repository.js';

/** What a chat or a task is doing, whatever state its workspace is in. */
export interface Activity {
  state: 'starting' | 'idle' | 'busy' | 'stopped' | 'failed' | 'disconnected';
  reason?: string;
  /** Coder's latest word on this state. */
  since?: string;
  /** Present when the state tells how a turn ended, which later input outdates. */
  report?: { time: string | undefined };
  /** A task that has said nothing since its latest build. */
  isUnreported?: boolean;
  /** Busy, but it will not go on by itself. */
  needsPerson?: boolean;
  /** Idle in plan mode, where a turn ends in a plan or a question. */
  awaitsReply?: boolean;
  /** How its latest turn ended, if it has. This outlasts a stop of the workspace. */
  ending?: {
    hasFailed: boolean;
    time: string | undefined;
    /** A chat with no label for the turn. Coder writes one only for a turn that ran to its end. */
    mayBeCut?: boolean;
  };
  /** A task whose latest report says that it is working, whatever has become of its workspace. */
  isMidWork?: boolean;
  /** Why a chat's turn failed, as far as Coder tells. */
  error?: { kind: string | undefined; retryable: boolean | undefined };
}

export interface LogEntry {
  id: number;
  type: 'input' | 'output' | 'tool' | 'system';
  time: string | null;
  content: string;
  /** A chat message's own words, without reasoning and tool calls. */
  said?: string;
  /** Whether a chat's message calls a tool, so that the turn went on after it. */
  callsTool?: boolean;
}

export interface Log {
  /** Newest first. */
  entries: LogEntry[];
  /** False when older entries were left unread. */
  isComplete: boolean;
  /** A stored copy of the last entries, from an agent that is not running. */
  isSnapshot: boolean;
}

/** What an agent has done since its latest input. */
export interface LastTurn {
  /** Absent when that input is too far back to be read. */
  input?: { time: string | null };
  answer?: string;
  /** What the answer asks a person for. */
  awaits?: 'question' | 'plan';
  /** False when the log breaks off, as after an interruption. */
  isWhole: boolean;
  hasQueue: boolean;
}

/** A shell command that a chat ran. */
export interface Command {
  line: string;
  output: string;
  hasSucceeded: boolean;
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
  /** The model of its latest turn. */
  modelId?: string;
  /** The workspace daemon that it uses, if Coder tells. */
  daemonId?: string;
  /** The ids of the chat and its sub-agents, of those that work. */
  workingChats?: string[];
  /** Whether it works, or may be about to, and so would undo a stop of its workspace. */
  mayStartWorkspace?: boolean;
  /** Whether it has a result that nobody is known to have looked at. */
  isUnread?: boolean;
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
  send(input: string, whenBusy: WhenBusy, options: TurnOptions, wait: Wait): Promise<Delivery>;
  interrupt(options: { clearQueue: boolean }, wait: Wait): Promise<Interruption>;
  /** Reads back from the newest entry, at least until `isEnough`. */
  readLog(isEnough: (entries: LogEntry[]) => boolean, signal: AbortSignal): Promise<Log>;
  readLastTurn(signal: AbortSignal): Promise<LastTurn>;
  /** When it last made progress. Present only where `activity.since` does not tell. */
  readProgress?(signal: AbortSignal): Promise<string | undefined>;
  /** Coder knows the changes and the cost of chats only. */
  readDiff?(signal: AbortSignal): Promise<ChatDiff>;
  scanWorkingTrees?(signal: AbortSignal): Promise<GitMessage | undefined>;
  readCommands?(signal: AbortSignal): Promise<Command[] | undefined>;
  /** The name of a workspace that a chat has made in place of its deleted one. */
  findReplacement?(signal: AbortSignal): Promise<string | undefined>;
  readCost?(signal: AbortSignal): Promise<ChatCost | undefined>;
  /** Clears away what outlives the workspace. False if time ran out first. */
  archive(wait: Wait): Promise<boolean>;
}

export interface AgentRecord {
  workspace: Workspace;
  conversation: Conversation;
  /** Its last progress, if that is long ago although it should be working. */
  stuckSince?: string;
}

export interface NewAgent {
  name: string;
  task: string;
  project: Project;
  role: Role | undefined;
  /** Rich parameters, for a source that takes them. */
  parameters?: { name: string; value: string }[];
  options: TurnOptions;
}

export interface BuildWait extends Wait {
  /** Lets other agents' work go on during this wait. */
  outsideLimit?: <T>(wait: Promise<T>) => Promise<T>;
}

/** A creation is not cancelled. Only its wait for the workspace, `readiness`, is cut short. */
export interface CreationWait extends BuildWait {
  readiness?: BuildWait;
}

/** Whether the caller may create agents of one kind in an organization. */
export interface Access {
  refusal?: AppError;
  /** Undefined where Coder does not tell. */
  models?: Model[];
  lacksPlanMode?: boolean;
}

/** One generation of Coder's agent API. */
export interface ConversationSource {
  readonly kind: Conversation['kind'];
  /** Reads all conversations, and gives the function that picks a workspace's from them. */
  index(signal: AbortSignal): Promise<(workspace: Workspace) => Conversation | undefined>;
  find(workspace: Workspace, signal: AbortSignal): Promise<Conversation | undefined>;
  access(organizationId: string | undefined, signal: AbortSignal): Promise<Access>;
  /** Makes the workspace and its conversation. A failure halfway says what exists. */
  create(agent: NewAgent, wait: CreationWait): Promise<AgentRecord>;
  /** Makes an agent of a workspace that exists. */
  attach(workspace: Workspace, agent: NewAgent, wait: CreationWait): Promise<AgentRecord>;
  /** What is left of an agent of this name whose workspace is gone. */
  leftovers(name: string, signal: AbortSignal): Promise<Pick<Conversation, 'archive'>[]>;
  /** Only chats have events. Undefined if the socket does not open. */
  watch?(onEvent: (event: ChatEvent) => void, signal: AbortSignal): Promise<Socket | undefined>;
}
