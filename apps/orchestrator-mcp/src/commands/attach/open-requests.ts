import { Deadline, type Redactor, waitAtMost } from '@quarterdeck/base';
import type { CoordinatorClient } from '@quarterdeck/coordinator-client';
import type { AgentRequest, RequestAnswer } from '@quarterdeck/coordinator-protocol';
import type { Envelope } from '@quarterdeck/mcp-core';
import { summaryOf } from '../../facade/sessions/requests.js';
import type { Display } from './display.js';
import type { Input } from './input.js';
import { CHOICES, parseReply } from './reply-line.js';

/** After a prompt is taken away, the keys that were meant for it are still coming. */
const PAUSE_MS = 1000;

interface Prompt {
  request: AgentRequest;
  /** Settles when a line has come, or the input has ended. */
  replied: Promise<void>;
  reply?: { line: string | undefined };
}

interface Dependencies {
  display: Display;
  input: Input;
  redactor: Redactor;
  /** Undefined if the settings forbid answering. */
  send: ((requestId: string, answer: RequestAnswer) => Promise<Envelope>) | undefined;
}

/** Shows open requests and has a person answer them, oldest first. A line only ever answers the request in its prompt. */
export class OpenRequests {
  /** Those that have been shown, and whether each is still open. */
  private readonly shown = new Map<string, boolean>();
  private prompt: Prompt | undefined;
  private pause = Deadline.in(0);

  constructor(private readonly deps: Dependencies) {}

  get shownIds(): string[] {
    return [...this.shown.keys()];
  }

  get canAnswer(): boolean {
    return this.deps.send !== undefined && !this.deps.input.hasEnded;
  }

  /** Brings the screen in line with the requests that are open now. */
  async update(open: AgentRequest[], coordinator: CoordinatorClient, signal: AbortSignal): Promise<void> {
    const { display, input } = this.deps;
    for (const [id, wasOpen] of this.shown) {
      if (!wasOpen || open.some(({ request_id }) => request_id === id)) continue;
      const status = (await coordinator.getRequest(id, signal))?.status ?? 'deleted';
      if (status === 'open') continue;
      if (this.prompt?.request.request_id === id) {
        input.withdraw();
        this.prompt = undefined;
        if (input.isTerminal) this.pause = Deadline.in(PAUSE_MS);
      }
      this.shown.set(id, false);
      const where = ['allowed', 'denied', 'answered'].includes(status) ? ' elsewhere' : '';
      display.say(`Request ${id} is no longer open: ${status}${where}.`, 'yellow');
    }

    const waiting = open.filter(({ request_id }) => this.shown.get(request_id) !== false);
    // At a terminal one shows at a time, so that the one above the prompt is the one that it is about.
    const isOneByOne = input.isTerminal && this.canAnswer;
    if (isOneByOne && (this.prompt || !this.pause.hasPassed)) return;
    for (const request of isOneByOne ? waiting.slice(0, 1) : waiting) this.show(request);
    if (waiting[0] && !this.prompt && this.canAnswer) this.ask(waiting[0]);
  }

  /** Waits this long at most for a line, and acts on it. Gives false if there was no prompt to wait at. */
  async takeReply(ms: number): Promise<boolean> {
    const { prompt } = this;
    const { display, send } = this.deps;
    if (!prompt || !send) return false;
    await waitAtMost(prompt.replied, ms);
    if (!prompt.reply) return true;
    const { request_id, kind } = prompt.request;
    const { line } = prompt.reply;
    const answer = parseReply(line ?? '', kind);
    if (answer) {
      const { error, data } = await send(request_id, answer);
      // The prompt keeps its line, which is sent again once the coordinator is back.
      if (error?.code === 'unavailable' || error?.code === 'timeout') return false;
      if (error) display.quote('not sent', error.message, 'red');
      else {
        this.shown.set(request_id, false);
        display.say(
          `Request ${request_id} is ${String(data?.status)}${answer.remember ? ', and remembered' : ''}.`,
          'green',
        );
      }
    } else if (line === undefined) {
      display.say(
        `The input has ended. To answer, run: orchestrator-mcp answer-agent-request ${request_id}`,
        'yellow',
      );
    } else if (line.trim())
      display.say(`Not understood, so nothing was sent. Type ${CHOICES[kind]}.`, 'yellow');
    this.prompt = undefined;
    return true;
  }

  private show(request: AgentRequest): void {
    const { request_id, session_id, kind, expires_at } = request;
    if (this.shown.has(request_id)) return;
    this.shown.set(request_id, true);
    const { display, redactor } = this.deps;
    display.say(`Request ${request_id} of session ${session_id}, open until ${expires_at}:`, 'yellow');
    display.quote(kind, summaryOf(request, redactor), 'yellow');
  }

  private ask(request: AgentRequest): void {
    const { request_id, kind } = request;
    const text = `${kind === 'permission' ? 'Allow' : 'Answer'} ${request_id}? (${CHOICES[kind]}) `;
    const prompt: Prompt = {
      request,
      replied: this.deps.input.ask(text).then((line) => void (prompt.reply = { line })),
    };
    this.prompt = prompt;
  }
}
