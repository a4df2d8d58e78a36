import { LOCAL_USER } from '@quarterdeck/auth';
import type { Deadline } from '@quarterdeck/base';
import type { Runtime } from '@quarterdeck/mcp-core';
import type { Agent, AgentRow, ChangedFile, Status } from '../../src/agent.js';
import type { Services } from '../../src/services.js';
import { differs, type Fact, fact, notTried } from './fact.js';

export type Details = Agent & {
  cost_usd?: number;
  unpriced_requests?: number;
  failure?: { cause: string; kind?: string; retryable?: boolean | null };
};

export interface Ending {
  status: Status;
  answer: string | null;
  awaits?: 'question' | 'plan';
}

/** The parts of the tools' replies that the checks read. */
interface Replies {
  create_agent_task: { agent: Agent };
  get_agent_details: { agent: Details };
  list_agents: { agents: AgentRow[] };
  send_agent_input: { queued: boolean };
  cancel_agent_task: { interrupted: boolean; dropped: string[] };
  wait_for_agents: { agents: Ending[]; queued_for_capacity: string[] };
  get_agent_changes: { has_uncommitted: boolean | null; files: ChangedFile[] | null };
  stop_agent: { status: Status };
  restart_agent: { agent: Agent };
  delete_agent: { status?: Status; kept?: boolean; unpushed_changes?: boolean | null };
}

export const outOfTime = (): Error => notTried`the time ran out`;

/** A reply has Coder's status only within its message. */
export function causeOf(error?: { code: string; message: string }): Fact {
  const status = /Coder answered ([1-5]\d\d)\b/.exec(error?.message ?? '')?.[1];
  return status ? fact`${error?.code}, HTTP ${Number(status)}` : fact`${error?.code}`;
}

/** The product's tools, as a client calls them, until the deadline. */
export class Fleet {
  constructor(
    private readonly runtime: Runtime<Services>,
    readonly deadline: Deadline,
  ) {}

  /** For `timeout_seconds`. A wait that the deadline cuts ends just after it, and so counts as not tried. */
  seconds(ms: number): number {
    return Math.min(Math.ceil(ms / 1000), Math.ceil(this.deadline.leftMs / 1000) + 1, 600);
  }

  async attempt<Tool extends keyof Replies>(tool: Tool, args: Record<string, unknown>) {
    if (this.deadline.hasPassed) throw outOfTime();
    // No signal: the clean-up must not begin while a creation is still under way.
    const { envelope } = await this.runtime.call(tool, args, { principal: LOCAL_USER });
    return { error: envelope.error, data: envelope.data as Replies[Tool] | undefined };
  }

  /** An error ends the check as `differs`. */
  async call<Tool extends keyof Replies>(tool: Tool, args: Record<string, unknown>): Promise<Replies[Tool]> {
    const { error, data } = await this.attempt(tool, args);
    if (data && !error) return data;
    throw differs`${tool} failed: ${causeOf(error)}`;
  }
}
