import {
  Agent,
  type FunctionTool,
  MaxTurnsExceededError,
  Runner,
  tool as defineTool,
} from '@openai/agents-core';
import { AppError, isAppError } from '@quarterdeck/base';
import type { PlannedCall } from '../approvals/policy.js';
import type { ModelCall } from '../model/reply.js';
import { readArguments } from '../model/tool-arguments.js';
import { failedReply } from '../servers/replies.js';
import type { StoredItem } from '../threads/schema.js';
import type { CallRunner } from './call-runner.js';
import type { ChatDependencies } from './dependencies.js';
import { toModelInput } from './history.js';
import { instructionsFor } from './instructions.js';
import { completeArguments, type OfferedTool, offeredTools } from './offered-tools.js';
import type { TurnScope } from './turn-scope.js';

/** @limit Replies of the model in one turn. The turn then fails. */
const MAX_STEPS = 12;

const STILL_UNDER_WAY = 'The work goes on. Its outcome will appear in this thread.';

/** The model's work on one message: it answers and calls tools until it is done. */
export class ToolLoop {
  private offers = new Map<string, OfferedTool>();
  /** Resolves when the calls of the latest reply have ended. */
  private step: Promise<void> = Promise.resolve();
  /** When the model was asked, or last wrote. Undefined while it is not the model that is waited for. */
  private heardAt: number | undefined;

  constructor(
    private readonly dependencies: ChatDependencies,
    private readonly scope: TurnScope,
    private readonly calls: CallRunner,
  ) {}

  get modelSilenceMs(): number {
    return this.heardAt === undefined ? 0 : performance.now() - this.heardAt;
  }

  /** `history` is the thread so far, up to this turn's message or its last call. */
  async run(history: StoredItem[]): Promise<void> {
    const { gemini, servers } = this.dependencies;
    const { request, signal, timer, transcript } = this.scope;
    const { principal } = request;
    const usable = await servers.usable(principal, this.calls.options());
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
        onText: (delta) => {
          this.heardAt = performance.now();
          transcript.addText(delta);
        },
        onCalls: (calls) => this.beginStep(calls),
      }),
    });
    this.heardAt = performance.now();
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
        reason:
          this.calls.lastFailure === 'invalid_input' ? 'invalid_tool_arguments' : 'tool_execution_failed',
      });
    }
    signal.throwIfAborted();
  }

  /**
   * Shows the calls of a reply and sets them going. Those whose tool is unknown or whose arguments are unusable fail.
   * Gives the calls that the model is to hear of.
   */
  private beginStep(calls: ModelCall[]): ModelCall[] {
    const { request, transcript, signal } = this.scope;
    signal.throwIfAborted();
    const read = calls.map((model) => {
      const offer = this.offers.get(model.name);
      const given = offer ? readArguments(model.arguments) : noSuchTool(model.name);
      const tool_name = offer?.tool.name ?? model.name;
      const limits = { timeZone: request.timeZone, seconds: this.calls.secondsFor(tool_name) };
      const args = offer && !isAppError(given) ? completeArguments(offer.tool, given, limits) : {};
      return { model, offer, given, shown: { server: offer?.server.name ?? '', tool_name, arguments: args } };
    });
    if (calls.length === 0) return calls;
    // The tools advise to wait on, and a model that heeds them would do so until the turn's time is up.
    const isOnlyWaiting = read.every(({ shown }) => this.calls.handOver.isNeedless(shown));
    transcript.beginStep(isOnlyWaiting ? [] : read);
    if (isOnlyWaiting) {
      transcript.addText(STILL_UNDER_WAY);
      return [];
    }
    const planned: PlannedCall[] = [];
    for (const { model, offer, given, shown } of read) {
      if (isAppError(given)) this.calls.end({ ...shown, call_id: model.id }, failedReply(given));
      else planned.push({ ...offer!, callId: model.id, args: shown.arguments });
    }
    this.heardAt = undefined;
    this.step = this.calls.run(planned).then(
      () => void (this.heardAt = performance.now()),
      (error: unknown) => this.scope.fail(error),
    );
    return calls;
  }

  /** The SDK only collects the results, since the calls are under way before it hears of them. */
  private toolFor(name: string, { tool }: OfferedTool): FunctionTool {
    return defineTool({
      name,
      description: tool.description ?? '',
      parameters: { properties: {}, required: [], ...tool.inputSchema, additionalProperties: true } as never,
      strict: false,
      execute: async (_input, _context, details) => {
        await this.step;
        const callId = details?.toolCall?.callId;
        return this.scope.transcript.items.find(({ replay }) => replay?.call.id === callId)?.replay?.output;
      },
    });
  }
}

function noSuchTool(name: string): AppError {
  return new AppError('invalid_input', `No tool is named ${name}.`, { hint: 'Correct the call.' });
}
