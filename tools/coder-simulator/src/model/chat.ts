import { randomUUID } from 'node:crypto';
import { Refusal } from '../refusal.js';
import type { Organization, User } from './catalog.js';
import type { Deployment } from './deployment.js';
import type { Workspace } from './workspace.js';

type Part = { type: string; text?: string } & Record<string, unknown>;
interface Entry {
  id: number;
  chat_id: string;
  created_at: string;
  content: Part[];
}
export interface Message extends Entry {
  role: 'user' | 'assistant' | 'tool';
}
export interface Changes {
  branch: string;
  diff?: string;
  pullRequest?: number;
  state?: 'open' | 'merged' | 'closed';
  approved?: boolean;
  changesRequested?: boolean;
}

export const REPOSITORY = 'https://git.example.com/demo/app';
export const pullRequestUrl = (changes?: Changes): string | undefined =>
  changes?.pullRequest ? `${REPOSITORY}/pull/${changes.pullRequest}` : undefined;
export const textOf = (entry: Pick<Entry, 'content'>): string =>
  entry.content.map((part) => part.text ?? '').join('\n');

const QUEUE_LIMIT = 20;

/** An agent loop in the server. It lives apart from its workspace. */
export class Chat {
  readonly id = randomUUID();
  readonly createdAt: string;
  readonly messages: Message[] = [];
  readonly queue: Entry[] = [];
  updatedAt: string;
  status: 'waiting' | 'running' | 'interrupting' | 'requires_action' | 'error' = 'waiting';
  title = '';
  labels: Record<string, string> = {};
  archived = false;
  pinOrder = 0;
  turns = 0;
  error?: string;
  summary?: string;
  changes?: Changes;
  private cancelStep?: () => void;

  constructor(
    private readonly deployment: Deployment,
    readonly owner: User,
    readonly organization: Organization,
    public workspace?: Workspace,
  ) {
    this.createdAt = this.updatedAt = deployment.clock.now();
  }

  get active(): boolean {
    return this.status !== 'waiting' && this.status !== 'error';
  }

  send(text: string): Message {
    const message = this.begin(text);
    this.deployment.whenCapacityAllows(this, () => {
      this.cancelStep = this.deployment.clock.after(this.deployment.settings.answerMs, () => {
        const failure = this.deployment.modelFailure(this.workspace);
        if (failure) this.fail(failure);
        else this.answer(this.deployment.settings.answer(text));
      });
    });
    return message;
  }

  begin(text: string): Message {
    this.title ||= text.slice(0, 60);
    this.status = 'running';
    this.error = undefined;
    return this.append('user', [{ type: 'text', text }]);
  }

  answer(text: string): void {
    const call = { text: '', tool_call_id: randomUUID(), tool_name: 'execute' };
    this.append('assistant', [
      { type: 'reasoning', text: 'Check the working tree first.' },
      { type: 'tool-call', ...call, args: { command: 'git status' } },
    ]);
    this.append('tool', [{ type: 'tool-result', ...call, result: { output: 'On branch main' } }]);
    this.append('assistant', [{ type: 'text', text }]);
    this.summary = text.slice(0, 100);
    this.turns += 1;
    this.rest('waiting');
  }

  fail(error: string): void {
    this.error = error;
    this.rest('error');
  }

  enqueue(text: string): Entry {
    if (this.queue.length >= QUEUE_LIMIT)
      throw new Refusal(429, 'Message queue is full.', {
        detail: `Maximum ${QUEUE_LIMIT} messages can be queued.`,
      });
    const entry = this.entry([{ type: 'text', text }]);
    this.queue.push(entry);
    return entry;
  }

  interrupt(): void {
    this.cancelStep?.();
    this.status = 'interrupting';
    this.touch();
    const ms = Math.min(this.deployment.settings.answerMs, 50);
    this.cancelStep = this.deployment.clock.after(ms, () => this.rest('waiting'));
  }

  runQueued(): void {
    const next = this.queue.shift();
    if (next) this.send(textOf(next));
  }

  touch(): void {
    this.updatedAt = this.deployment.clock.now();
  }

  private rest(status: 'waiting' | 'error'): void {
    this.status = status;
    this.touch();
    this.deployment.releaseCapacity(this);
    if (status === 'waiting') this.runQueued();
  }

  private append(role: Message['role'], content: Part[]): Message {
    const message = { ...this.entry(content), role };
    this.messages.push(message);
    return message;
  }

  private entry(content: Part[]): Entry {
    this.touch();
    return { id: ++this.deployment.lastMessageId, chat_id: this.id, created_at: this.updatedAt, content };
  }
}
