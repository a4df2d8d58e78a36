import { Deadline, pollUntil, sleep } from '@quarterdeck/base';
import type { Chat, Chats, CoderClient } from '@quarterdeck/coder-client';
import type { Agent, Steering } from '../../src/agent.js';
import type { Deployment } from './deployment.js';
import { differs, notTried, type Verdict } from './fact.js';
import type { Details, Ending, Fleet } from './fleet.js';
import { limited, type Question, sleepPrompt } from './prompts.js';

export interface Timing {
  /** For all checks together. The clean-up has its own time. */
  budgetMs: number;
  cleanUpMs: number;
  buildMs: number;
  turnMs: number;
  /** How long something is watched to see that it lasts. */
  quietMs: number;
  pollMs: number;
}

interface Run {
  fleet: Fleet;
  /** Reads Coder directly, so that the tools are not their own witness. */
  coder: CoderClient;
  deployment: Deployment;
  timing: Timing;
}

/** One of the run's agents, with the steps that the checks share. */
export class TestAgent {
  created?: Agent;
  firstTask?: Question;

  constructor(
    readonly name: string,
    readonly run: Run,
  ) {}

  get chats(): Chats {
    if (!this.run.deployment.chats) throw notTried`the deployment has only Tasks`;
    return this.run.deployment.chats;
  }

  get chatId(): string {
    return this.created?.conversation_id ?? '';
  }

  async chat(): Promise<Chat> {
    const chat = await this.chats.get(this.chatId);
    if (!chat) throw differs`Coder does not find the chat`;
    return chat;
  }

  async hasCalled(tool: RegExp): Promise<boolean> {
    const { messages } = await this.chats.messages(this.chatId, { limit: 200 });
    return messages.some(({ content }) =>
      content.some(
        ({ type, tool_name = '', is_error }) => type === 'tool-result' && !is_error && tool.test(tool_name),
      ),
    );
  }

  async details(): Promise<Details> {
    return (await this.run.fleet.call('get_agent_details', { agent_name: this.name })).agent;
  }

  send(prompt: string, options: Steering & { when_busy?: 'interrupt' } = {}) {
    return this.run.fleet.call('send_agent_input', {
      agent_name: this.name,
      input: limited(prompt),
      ...options,
    });
  }

  cancel() {
    return this.run.fleet.call('cancel_agent_task', { agent_name: this.name, clear_queue: true });
  }

  /** Throws unless the agent becomes idle. */
  async ending(ms = this.run.timing.turnMs): Promise<Ending> {
    const { fleet } = this.run;
    const timeout_seconds = fleet.seconds(ms);
    const { agents, queued_for_capacity } = await fleet.call('wait_for_agents', {
      agent_names: [this.name],
      timeout_seconds,
    });
    const [ending] = agents;
    if (ending?.status === 'idle') return ending;
    if (queued_for_capacity.length > 0) throw notTried`the chat is queued for the licence's capacity`;
    if (ending) throw await this.trouble();
    throw differs`it is still ${(await this.details()).status} after ${timeout_seconds} s`;
  }

  async trouble(): Promise<Verdict> {
    const { status, failure } = await this.details();
    return differs`it is ${status}; cause: ${failure?.cause}, kind: ${failure?.kind}`;
  }

  async expectAnswer({ expected }: Question): Promise<Ending> {
    const ending = await this.ending();
    if (ending.answer?.includes(expected)) return ending;
    throw differs`the wait gave ${ending.answer?.length ?? 0} characters, without the answer to the last message`;
  }

  /** Leaves the agent in a turn that lasts for minutes. */
  async startLongWork(): Promise<void> {
    await this.send(sleepPrompt(300));
    await this.untilBusy();
    await this.pause();
    if ((await this.details()).status !== 'busy') throw notTried`the model did not keep working as asked`;
  }

  /** A task is busy only once its agent has reported so. */
  async untilBusy(): Promise<Details> {
    return this.poll(
      () => this.details(),
      ({ status }) => status === 'busy',
      this.run.timing.quietMs * 2,
    );
  }

  pause(): Promise<void> {
    return sleep(Math.min(this.run.timing.quietMs, this.run.fleet.deadline.leftMs));
  }

  /** The last reading, whether or not it is the wanted one. */
  async poll<T>(read: () => Promise<T>, isDone: (value: T) => boolean, ms: number): Promise<T> {
    const deadline = Deadline.in(Math.min(ms, this.run.fleet.deadline.leftMs));
    return (await pollUntil(read, isDone, { deadline, intervalMs: this.run.timing.pollMs })).value;
  }

  /** Ends what an earlier check left running, so that one difference does not cause the next. */
  async makeIdle(): Promise<void> {
    const { status: before, kind } = await this.details();
    if (before === 'busy') await this.cancel();
    const { status, failure } = await this.poll(
      () => this.details(),
      (now) => !/^(pending|starting)$/.test(now.status) && (kind === 'task' || now.status !== 'busy'),
      this.run.timing.buildMs,
    );
    // An interrupted task's last report can still say that it works.
    if (status === 'idle' || failure?.retryable || (kind === 'task' && status === 'busy')) return;
    throw notTried`an earlier step left the agent ${status}`;
  }
}
