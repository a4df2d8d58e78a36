import { randomUUID } from 'node:crypto';
import { Refusal } from '../refusal.js';
import type { Organization, User } from './catalog.js';
import type { Changes } from './changes.js';
import type { Deployment } from './deployment.js';
import { textOf, type Entry, type Message, type Part, type ToolCall } from './messages.js';
import type { Model } from './models.js';
import { Turn } from './turn.js';
import type { Workspace } from './workspace.js';

export interface TurnFailure {
  message: string;
  kind?: string;
  retryable?: boolean;
  detail?: string;
}

const QUEUE_LIMIT = 20;
const MICROS_PER_TURN = 12_500;
const INTERRUPT_MS = 50;

/** An agent loop in the server. It lives apart from its workspace. */
export class Chat {
  readonly id = randomUUID();
  readonly createdAt: string;
  readonly messages: Message[] = [];
  readonly queue: Entry[] = [];
  readonly children: Chat[] = [];
  readonly files: { id: string; name: string; text: string }[] = [];
  updatedAt: string;
  status: 'waiting' | 'running' | 'interrupting' | 'requires_action' | 'error' = 'waiting';
  title = '';
  labels: Record<string, string> = {};
  archived = false;
  shared = false;
  unread = false;
  pinOrder = 0;
  turns = 0;
  costMicros = 0;
  unpricedRequests = 0;
  systemPrompt = '';
  planMode = false;
  model?: Model;
  effort?: string;
  /** The machine that its tools used last. A new build does not update it. */
  machineId?: string;
  error?: string;
  errorDetails?: Omit<TurnFailure, 'message'>;
  turnLabel?: string;
  summary?: string;
  changes?: Changes;
  turn?: Turn;
  openCall?: ToolCall;
  private cancelStep?: () => void;

  constructor(
    private readonly deployment: Deployment,
    readonly owner: User,
    readonly organization: Organization,
    public workspace?: Workspace,
    readonly parent?: Chat,
  ) {
    this.createdAt = this.updatedAt = deployment.clock.now();
    parent?.children.push(this);
    deployment.chats.set(this.id, this);
  }

  get active(): boolean {
    return this.status !== 'waiting' && this.status !== 'error';
  }
  get family(): Chat[] {
    return [this, ...this.children];
  }

  send(text: string): Message {
    const turn = new Turn(this.deployment, this, text);
    const message = this.open(text, turn);
    this.deployment.whenCapacityAllows(this, () => turn.start());
    return message;
  }

  /** Starts a turn that does not end by itself. */
  begin(text: string): Message {
    const turn = new Turn(this.deployment, this, text);
    turn.hold();
    this.useMachine();
    return this.open(text, turn);
  }

  /** Ends a held turn as it would have ended by itself. */
  release(): void {
    this.turn?.finish();
  }

  /** Starts a sub-agent, which works on whatever becomes of this chat's turn. */
  spawn(prompt: string, { hold = false } = {}): Chat {
    const child = new Chat(this.deployment, this.owner, this.organization, this.workspace, this);
    child.model = this.model;
    if (hold) child.begin(prompt);
    else child.send(prompt);
    return child;
  }

  /** Ends the turn with one command and these words. */
  answer(text: string): void {
    this.step();
    this.reply(text);
  }

  /** Runs one command within the turn. */
  step(command?: string): void {
    this.execute(command);
    this.endTool({ success: true, exit_code: 0, output: 'On branch main' });
  }

  execute(command = 'git status'): void {
    this.callTool('execute', { command }, [{ type: 'reasoning', text: 'Check the working tree first.' }]);
  }

  callTool(name: string, args: object, before: Part[] = []): void {
    this.openCall = { tool_call_id: randomUUID(), tool_name: name };
    this.append('assistant', [...before, { type: 'tool-call', text: '', ...this.openCall, args }]);
  }

  endTool(result: object, { isError }: { isError?: true } = {}): void {
    if (!this.openCall) return;
    this.append('tool', [{ type: 'tool-result', text: '', ...this.openCall, result, is_error: isError }]);
    this.openCall = undefined;
  }

  /** Calls a tool that the client must run. */
  requireAction(tool = 'client_tool'): void {
    this.turn?.cancel();
    this.turn = undefined;
    this.callTool(tool, {});
    this.setStatus('requires_action');
    this.deployment.publish('action_required', this);
  }

  useMachine(): void {
    const machine = this.workspace?.chatMachine;
    if (!machine) return;
    this.machineId = machine.id;
    machine.touchedBy.add(this.id).add(this.parent?.id ?? this.id);
  }

  /** Git in the workspace asked Coder for credentials, for a fetch or a push. */
  learnBranch(changes: Changes): void {
    this.changes = changes;
    this.deployment.publish('diff_status_change', this);
  }

  reply(text: string, label = 'Finished the task'): void {
    this.append('assistant', [{ type: 'text', text }]);
    this.conclude(label, text.slice(0, 500));
  }

  conclude(label: string, summary: string): void {
    this.turns += 1;
    this.costMicros += MICROS_PER_TURN;
    this.rest('waiting');
    Object.assign(this, { turnLabel: label, summary });
    this.deployment.publish('summary_change', this);
    this.runQueued();
  }

  fail(failure: string | TurnFailure): void {
    const { message, ...details } = typeof failure === 'string' ? { message: failure } : failure;
    this.error = message;
    this.errorDetails = details;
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
    const { clock, settings } = this.deployment;
    const ms = Math.min(settings.answerMs, INTERRUPT_MS);
    this.turnLabel = undefined;
    if (!this.deployment.has('chatStateMachine')) {
      // The status changes at once, and the worker comes to the queue later.
      this.rest('waiting');
      this.cancelStep = clock.after(settings.holdQueue ? Infinity : ms, () => this.runQueued());
    } else if (this.status === 'requires_action') {
      this.dropTurn();
      const prompt = this.messages.findLast(({ role }) => role === 'user');
      this.turn = new Turn(this.deployment, this, prompt ? textOf(prompt) : '');
      this.setStatus('running');
      this.turn.start();
    } else {
      this.dropTurn();
      this.setStatus('interrupting');
      this.cancelStep = clock.after(ms, () => {
        this.rest('waiting');
        this.runQueued();
      });
    }
  }

  setArchived(archived: boolean): void {
    for (const chat of this.family) {
      chat.archived = archived;
      if (chat.active) chat.rest('waiting');
      this.deployment.publish(archived ? 'deleted' : 'created', chat);
    }
  }

  runQueued(): void {
    const next = this.archived ? undefined : this.queue.shift();
    if (next) this.send(textOf(next));
  }

  touch(): void {
    this.updatedAt = this.deployment.clock.now();
  }

  private open(text: string, turn: Turn): Message {
    this.dropTurn();
    this.turn = turn;
    this.title ||= text.slice(0, 60);
    this.error = this.errorDetails = undefined;
    const message = this.append('user', [{ type: 'text', text }]);
    this.setStatus('running', this.messages.length === 1 ? 'created' : 'status_change');
    return message;
  }

  private dropTurn(): void {
    this.cancelStep?.();
    this.turn?.cancel();
    this.turn = undefined;
    this.endTool({ error: 'tool call was interrupted before it produced a result' }, { isError: true });
  }

  private rest(status: 'waiting' | 'error'): void {
    this.dropTurn();
    this.setStatus(status);
    this.deployment.releaseCapacity(this);
  }

  private setStatus(status: Chat['status'], event = 'status_change'): void {
    this.status = status;
    this.touch();
    this.deployment.publish(event, this);
  }

  private append(role: Message['role'], content: Part[]): Message {
    const message = { ...this.entry(content), role };
    this.messages.push(message);
    if (role === 'assistant') {
      this.unread = true;
      if (this.deployment.has('chatStateMachine')) this.touch();
    }
    return message;
  }

  private entry(content: Part[]): Entry {
    const { deployment } = this;
    return { id: ++deployment.lastMessageId, chat_id: this.id, created_at: deployment.clock.now(), content };
  }
}
