import {
  Agent,
  type FunctionTool,
  MaxTurnsExceededError,
  Runner,
  tool as defineTool,
} from '@openai/agents-core';
import type { Approval } from '@quarterdeck/assistant-wire';
import { AppError, type ErrorCode, isRecord, parseJson } from '@quarterdeck/base';
import type { Reply } from '@quarterdeck/mcp-core';
import type { Parts } from '../assistant.js';
import { TurnError } from '../errors.js';
import type { ModelCall } from '../model/reply.js';
import { type CallOptions, failure } from '../servers/connection.js';
import type { StoredItem } from '../threads/schema.js';
import type { Answer } from './approvals.js';
import type { Clock } from './clock.js';
import { Gate } from './gate.js';
import { toModelInput } from './history.js';
import { instructionsFor } from './instructions.js';
import { completeArguments, type Offer, offersOf } from './offers.js';
import type { TurnRequest } from './request.js';
import type { Emit, Transcript } from './transcript.js';

export type TurnParts = Omit<Parts, 'door' | 'chat'>;

interface TurnScope {
  request: TurnRequest;
  /** Ends with the new message. */
  history: StoredItem[];
  signal: AbortSignal;
  clock: Clock;
  transcript: Transcript;
  emit: Emit;
}

/** Replies of the model in one turn. */
const MAX_STEPS = 12;

/** The model's work on one message: it answers and calls tools until it is done. */
export class Turn {
  private offers = new Map<string, Offer>();
  private lastFailure: ErrorCode | undefined;
  private readonly gate = new Gate(
    () => this.callOptions(),
    (question) => this.ask(question),
  );

  constructor(
    private readonly parts: TurnParts,
    private readonly scope: TurnScope,
  ) {}

  async run(): Promise<void> {
    const { gemini, servers } = this.parts;
    const { request, history, signal, clock, transcript } = this.scope;
    const usable = await servers.usable(this.callOptions());
    this.offers = offersOf(usable);
    signal.throwIfAborted();
    if (this.offers.size === 0) {
      const { message = 'No tool server answers.', hint = 'Try again shortly.' } =
        servers.todo.status().problem ?? {};
      throw new TurnError('mcp_connection_error', `${message} ${hint}`, true);
    }
    // A usable server keeps its last problem until it is called again, so the model must not be put off.
    const absent = servers.statuses().filter(({ name }) => !usable.some((server) => server.name === name));
    const agent = new Agent({
      name: 'Quarterdeck',
      instructions: instructionsFor(request.timeZone, absent),
      tools: [...this.offers].map(([name, offer]) => this.toolFor(name, offer)),
      model: gemini.model(request.model, {
        signal,
        deadline: () => clock.deadline,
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
      const type = this.lastFailure === 'invalid_input' ? 'invalid_tool_arguments' : 'tool_execution_failed';
      throw new TurnError(
        type,
        `The model did not finish within ${MAX_STEPS} steps. Ask for less at a time.`,
        true,
      );
    }
    signal.throwIfAborted();
  }

  /** Shows the calls of a reply, and fails those that the SDK will never hand to a tool. */
  private announce(calls: ModelCall[]): void {
    const { request, clock, transcript } = this.scope;
    const read = calls.map((model) => {
      const offer = this.offers.get(model.name);
      const given = parseJson(model.arguments);
      const args =
        offer && isRecord(given)
          ? completeArguments(offer.tool, given, { ...request, deadline: clock.deadline })
          : undefined;
      return {
        model,
        offer,
        args,
        shown: {
          server: offer?.server.name ?? '',
          tool_name: offer?.tool.name ?? model.name,
          arguments: args ?? {},
        },
      };
    });
    transcript.beginStep(read);
    for (const { model, offer } of read.filter(({ args }) => !args))
      this.record(
        model.id,
        model.name,
        offer,
        unreadable(offer ? 'The arguments are no JSON object.' : `No tool is named ${model.name}.`),
      );
  }

  private toolFor(name: string, offer: Offer): FunctionTool {
    const { server, tool } = offer;
    return defineTool({
      name,
      description: tool.description ?? '',
      parameters: { properties: {}, required: [], ...tool.inputSchema, additionalProperties: true } as never,
      strict: false,
      execute: async (_input, _context, details) => {
        const callId = details?.toolCall?.callId ?? '';
        // The very arguments that were shown, and perhaps approved.
        const args = this.scope.transcript.argumentsOf(callId);
        if (!args) return unreadable('The arguments are no JSON object.').text;
        const refusal = await this.gate.check({ ...offer, callId, args });
        this.scope.signal.throwIfAborted();
        if (!refusal) this.scope.transcript.markSent(callId);
        const reply = refusal ?? (await server.call(tool.name, args, this.callOptions()));
        this.record(callId, tool.name, offer, reply);
        return reply.text;
      },
    });
  }

  private record(callId: string, tool: string, offer: Offer | undefined, reply: Reply): void {
    const { status, error } = reply.envelope;
    this.lastFailure = error?.code;
    this.scope.transcript.endCall(callId, reply);
    if (offer) this.parts.metrics.toolCalls.inc({ tool, status });
    this.parts.logger.info('tool call', {
      request_id: this.scope.request.requestId,
      server: offer?.server.name,
      tool,
      status,
    });
  }

  private async ask(question: Omit<Approval, 'approval_id'>): Promise<Answer> {
    const { request, signal, clock, emit } = this.scope;
    const { id, answer } = this.parts.approvals.ask(signal);
    if (!signal.aborted) emit({ event: 'approval_required', data: { approval_id: id, ...question } });
    const given = await clock.pausedFor(answer);
    this.parts.logger.notice('approval', {
      request_id: request.requestId,
      answer: given,
      tools: question.actions.map(({ tool_name }) => tool_name),
    });
    return given;
  }

  private callOptions(): CallOptions {
    const { request, signal, clock } = this.scope;
    return { signal, deadline: clock.deadline, requestId: request.requestId };
  }
}

function unreadable(message: string): Reply {
  return failure(new AppError('invalid_input', message, { hint: 'Correct the call.' }));
}
