import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import type {
  AgentRequest,
  Blueprint,
  ClaimedRun,
  NewRequest,
  RunProgress,
  RunReport,
  SandboxRules,
  SessionEvent,
} from '@quarterdeck/coordinator-protocol';
import type { RunRedactor } from './turn/run-redactor.js';

/** An ACP agent that the user configured. */
export interface AgentCommand {
  name: string;
  description: string;
  /** The program and its arguments. No shell reads them. */
  command: [string, ...string[]];
  /** Added to the agent's environment: the profile's own values and the variables that it lists. */
  env: Record<string, string>;
  /** The ACP session mode. By default one that leaves approvals to us. */
  mode?: string;
  /** The preset that knows this program. By default it is recognised by its command. */
  preset?: string;
  sandbox?: SandboxRules;
}

/** An MCP server with every placeholder filled. */
export type McpServer = { name: string } & (
  | { url: string; headers: Record<string, string> }
  | { command: string; args: string[]; env: Record<string, string> }
);

export type TurnEvent = Pick<SessionEvent, 'event_type'> & Partial<SessionEvent>;

/** One run, as the runner hands it to an executor. */
export interface TurnContext {
  run: ClaimedRun;
  /** With its placeholders filled. */
  blueprint: Blueprint | undefined;
  /** The project folder, or the session's worktree. */
  cwd: string;
  mcpServers: McpServer[];
  /** What the agent should know beside its prompt, such as the check that awaits its work. */
  briefing?: string;
  /** The part of the briefing that no agent can do without: the commits and conflicts that were brought into its files. */
  notices?: string;
  /** What `spawn` gives every program. */
  environment?: Readonly<Record<string, string>>;
  /** Set if the run has one. */
  sandbox?: {
    /** The variables that hold whatever `spawn` is given, such as HOME. An undefined value is removed. */
    fixed: Readonly<Record<string, string | undefined>>;
  };
  /** Aborts on stop, timeout and shutdown. The executor should then settle soon. */
  signal: AbortSignal;
  /**
   * Starts a program in `cwd`, in a process group that the runner ends after the turn, with none of
   * Quarterdeck's secrets. It rejects with an explanation if the program cannot be started.
   * If the run has a sandbox, the program runs in it.
   */
  spawn: (
    command: [string, ...string[]],
    env?: Record<string, string>,
  ) => Promise<ChildProcessWithoutNullStreams>;
  /** Stores the agent's own id of the conversation, which a resume needs. */
  bind: (executorSessionId: string) => Promise<void>;
  /** Adds to the transcript, in order, without waiting. */
  emit: (event: TurnEvent) => void;
  /**
   * Settles when few events wait to be sent, and at once while the coordinator is away or once `signal` has
   * aborted. An executor that awaits it before reading on keeps the runner's memory flat.
   */
  drained?: () => Promise<void>;
  /**
   * Stores a request and waits until it is answered, has expired or `signal` aborts, when it is `cancelled`.
   * It outlasts a restart of the coordinator, and never rejects: a request that cannot be stored is `denied`, with
   * the cause as its answer. Undefined unless the session was started with `ask`.
   */
  ask?: (
    request: Omit<NewRequest, 'request_id'>,
    signal?: AbortSignal,
  ) => Promise<Pick<AgentRequest, 'status' | 'answer'>>;
  /** Tells the coordinator the turn's totals so far, without waiting. It stops a run that is past a limit. */
  progress?: (totals: RunProgress) => void;
  /** Known secrets are masked in events and outcomes anyway. Use this to cut a text, or to mask it by shape. */
  redactor: RunRedactor;
}

/** With `error` the run has failed, and the rest is still reported. */
export type TurnOutcome = Omit<RunReport, 'worktree'> & { error?: string };

/** Runs a turn. What it throws fails the run, with the error's message and hint. */
export type Executor = (turn: TurnContext) => Promise<TurnOutcome>;
