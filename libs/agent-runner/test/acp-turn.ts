import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { Redactor } from '@quarterdeck/base';
import { Blueprint, ClaimedRun } from '@quarterdeck/coordinator-protocol';
import { scriptedAgentCommand, temporaryFolder } from '@quarterdeck/testing';
import { onTestFinished } from 'vitest';
import type * as z from 'zod';
import { acpExecutor } from '../src/acp/index.js';
import type { AgentCommand, McpServer, TurnContext, TurnEvent, TurnOutcome } from '../src/executor.js';
import { RunRedactor } from '../src/turn/run-redactor.js';

export interface TurnOptions {
  agent?: Partial<AgentCommand>;
  blueprint?: Partial<z.input<typeof Blueprint>>;
  cwd?: string;
  mcpServers?: McpServer[];
  /** The agent's id of the conversation. */
  resume?: string;
  signal?: AbortSignal;
  startLimitMs?: number;
  /** Filled as the turn goes on. */
  events?: TurnEvent[];
  run?: Partial<z.input<typeof ClaimedRun>>;
  told?: Pick<TurnContext, 'briefing' | 'notices'>;
  ask?: TurnContext['ask'];
  progress?: TurnContext['progress'];
}

export const CONFIGURED_SECRET = 'correct-horse-battery-staple';

export type FinishedTurn = TurnOutcome & { text: string; events: TurnEvent[]; boundId?: string };

function endGroup(child: ChildProcess | undefined): void {
  try {
    if (child?.pid) process.kill(-child.pid, 'SIGKILL');
  } catch {
    // It has gone already.
  }
}

/** Runs one turn through the ACP executor, doing the runner's part in the simplest way. */
export async function acpTurn(
  request: string | Record<string, unknown>,
  { cwd = temporaryFolder(), events = [], ...options }: TurnOptions = {},
): Promise<FinishedTurn> {
  const agent = {
    name: 'tester',
    description: '',
    command: scriptedAgentCommand(),
    env: {},
    ...options.agent,
  };
  let child: ChildProcess | undefined;
  let boundId: string | undefined;
  onTestFinished(() => endGroup(child));
  const redactor = new Redactor();
  redactor.add(CONFIGURED_SECRET);
  const execute = acpExecutor(agent, options.startLimitMs);
  const outcome = await execute({
    run: ClaimedRun.parse({
      run_id: 'run_1',
      session_id: 'ses_1',
      type: options.resume ? 'resume_session' : 'start_session',
      status: 'running',
      created_at: new Date().toISOString(),
      parameters: typeof request === 'string' ? { prompt: request } : request,
      executor_session_id: options.resume,
      ...options.run,
    }),
    blueprint: options.blueprint && Blueprint.parse({ name: 'test', ...options.blueprint }),
    cwd,
    mcpServers: options.mcpServers ?? [],
    signal: options.signal ?? new AbortController().signal,
    async spawn([program, ...args], env) {
      const started = spawn(program, args, { cwd, detached: true, env: { PATH: process.env.PATH, ...env } });
      child = started;
      await once(started, 'spawn');
      return started;
    },
    bind: (id) => Promise.resolve(void (boundId = id)),
    ...options.told,
    ask: options.ask,
    progress: options.progress,
    emit: (event) => void events.push(event),
    redactor: new RunRedactor(redactor, 'qdr_token'),
  });
  endGroup(child);
  child = undefined;
  return { ...outcome, text: outcome.result?.result_text ?? '', events, boundId };
}
