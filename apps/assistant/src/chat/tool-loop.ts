import {
  Agent,
  type FunctionTool,
  MaxTurnsExceededError,
  Runner,
  tool as defineTool,
} from '@openai/agents-core';
import type { Approval } from '@quarterdeck/assistant-wire';
import { AppError, type ErrorCode, isAppError } from '@quarterdeck/base';
import type { Reply } from '@quarterdeck/mcp-core';
import type { ModelCall } from '../model/reply.js';
import { readArguments } from '../model/tool-arguments.js';
import { type CallOptions, failedReply } from '../servers/tool-server.js';
import type { StoredItem } from '../threads/schema.js';
import { ApprovalPolicy } from './approval-policy.js';
import type { Decision } from './approvals.js';
import type { ChatDependencies } from './dependencies.js';
import { toModelInput } from './history.js';
import { instructionsFor } from './instructions.js';
import { completeArguments, type OfferedTool, offeredTools } from './offered-tools.js';
import type { TurnRequest } from './request.js';
import type { Emit, Transcript } from './transcript.js';
import type { TurnTimer } from './turn-timer.js';

interface TurnScope {
  request: TurnRequest;
  /** The thread so far, ending with the new message. */
  history: StoredItem[];
  signal: AbortSignal;
  timer: TurnTimer;
  transcript: Transcript;
  emit: Emit;
}

/** The model may reply this often in one turn. */
const MAX_STEPS = 12;

/** The model's work on one message: it answers and calls tools until it is done. */
export class ToolLoop {
  private offers = new Map<string, OfferedTool>();
  private lastFailure: ErrorCode | undefined;
  private readonly policy = new ApprovalPolicy(
    () => this.callOptions(),
    (question) => this.ask(question),
  );

  constructor(
    private readonly dependencies: ChatDependencies,
    private readonly scope: TurnScope,
  ) {}

  async run(): Promise<void> {
    const { gemini, servers } = this.dependencies;
    const { request, history, signal, timer, transcript } = this.scope;
    const { principal } = request;
    const usable = await servers.usable(principal, this.callOptions());
    this.offers = offeredTools(usable, principal);
    signal.throwIfAborted();
    if (this.offers.size === 0) {
      const [first] = servers.statuses(principal);
      const { message = 'No tool server answers.', hint = 'Try again shortly.' } = first?.problem ?? {};
      throw new AppError(first?.state === 'admins_only' ? 'forbidden' : 'unavailable', message, {
        hint,
        reason: 'mcp_connection_error',
      });
    }
    // A usable server keeps its last problem until it is called again, so the model must not be put off.
    const absent = servers
      .statuses(principal)
      .filter(({ name }) => !usable.some((server) => server.name === name));
    const agent = new Agent({
      name: 'Quarterdeck',
      instructions: instructionsFor(request.timeZone, absent, servers.todo.toolsFor(principal)),
      tools: [...this.offers].map(([name, offer]) => this.toolFor(name, offer)),
      model: gemini.model(request.model, {
        signal,
        deadline: () => timer.deadline,
        onText: (delta) => transcript.addText(delta),
        onCalls: (calls) => this.announce(calls),
      }),
    });
    try {
      const runner = new Runner({ tracingDisabled: true, toolNotFoundBehavior: 'return_error_to_model' });
      const result = await runner.run(agent, toModelInput(history), {
        stream: true,
        signal,
        maxTurns: MAX_STEPS,
      });
      // The listener has had everything that these events hold.
      for await (const event of result) void event;
      await result.completed;
    } catch (error) {
      if (!(error instanceof MaxTurnsExceededError)) throw error;
      throw new AppError('limit_exceeded', `The model did not finish within ${MAX_STEPS} steps.`, {
        hint: 'Ask for less at a time.',
        retryable: true,
        reason: this.lastFailure === 'invalid_input' ? 'invalid_tool_arguments' : 'tool_execution_failed',
      });
    }
    signal.throwIfAborted();
  }

  /** Shows the calls of a reply, and fails those whose tool is unknown or whose arguments are unusable. */
  private announce(calls: ModelCall[]): void {
    const { request, timer, transcript } = this.scope;
    const read = calls.map((model) => {
      const offer = this.offers.get(model.name);
      const given = offer ? readArguments(model.arguments) : noSuchTool(model.name);
      const isUsable = offer && !isAppError(given);
      const shown = {
        server: offer?.server.name ?? '',
        tool_name: offer?.tool.name ?? model.name,
        arguments: isUsable
          ? completeArguments(offer.tool, given, { ...request, deadline: timer.deadline })
          : {},
      };
      return { model, offer, given, shown };
    });
    transcript.beginStep(read);
    for (const { model, offer, given } of read)
      if (isAppError(given)) this.record(model.id, model.name, offer, failedReply(given));
  }

  private toolFor(name: string, offer: OfferedTool): FunctionTool {
    const { server, tool } = offer;
    return defineTool({
      name,
      description: tool.description ?? '',
      parameters: { properties: {}, required: [], ...tool.inputSchema, additionalProperties: true } as never,
      strict: false,
      execute: async (_input, _context, details) => {
        const callId = details?.toolCall?.callId ?? '';
        // The call is made with the very arguments that were shown, and perhaps approved.
        const args = this.scope.transcript.argumentsOf(callId);
        if (!args) return this.scope.transcript.outputOf(callId);
        const refusal = await this.policy.check({ ...offer, callId, args });
        this.scope.signal.throwIfAborted();
        if (!refusal) this.scope.transcript.markSent(callId);
        const reply = refusal ?? (await server.call(tool.name, args, this.callOptions()));
        this.record(callId, tool.name, offer, reply);
        return reply.text;
      },
    });
  }

  private record(callId: string, tool: string, offer: OfferedTool | undefined, reply: Reply): void {
    const { status, error } = reply.envelope;
    this.lastFailure = error?.code;
    this.scope.transcript.endCall(callId, reply);
    if (offer) this.dependencies.metrics.toolCalls.inc({ tool, status });
    this.dependencies.logger.info('tool call', {
      request_id: this.scope.request.requestId,
      caller: this.scope.request.principal.name,
      server: offer?.server.name,
      tool,
      status,
    });
  }

  private async ask(question: Omit<Approval, 'approval_id'>): Promise<Decision> {
    const { request, signal, timer, emit } = this.scope;
    const scopes = [...this.offers.values()]
      .filter(({ server }) => question.actions.some((action) => action.server === server.name))
      .map(({ server }) => server.access.scopeFor('write'));
    const { id, answer } = this.dependencies.approvals.ask(
      { owner: request.principal.owner, scopes },
      signal,
    );
    if (!signal.aborted) emit({ event: 'approval_required', data: { approval_id: id, ...question } });
    const { decision, by } = await timer.pausedFor(answer);
    this.dependencies.logger.notice('approval', {
      request_id: request.requestId,
      caller: request.principal.name,
      answer: decision,
      answered_by: by,
      tools: question.actions.map(({ tool_name }) => tool_name),
    });
    return decision;
  }

  private callOptions(): CallOptions {
    const { request, signal, timer } = this.scope;
    const { requestId, principal, traceparent } = request;
    return { signal, deadline: timer.deadline, requestId, principal, traceparent };
  }
}

function noSuchTool(name: string): AppError {
  return new AppError('invalid_input', `No tool is named ${name}.`, { hint: 'Correct the call.' });
}
