import { AppError, linkedController, withTimeLimit } from '@quarterdeck/base';
import type { AgentCommand, TurnContext, TurnOutcome } from '../executor.js';
import type { AgentConnection } from './connection.js';
import { AgentFailure, explainFailure, SHOWN_LINES, silentFor } from './failure.js';
import { promptBlocks, requestWithBacklog } from './prompt.js';
import { type OpenConversation, openConversation } from './session.js';
import { StartedAgent } from './start-agent.js';
import { problemOf, wasCancelled } from './turn-end.js';
import { TurnListener } from './turn-listener.js';
import { PromptResponse } from './wire/shapes.js';

/** Less than the runner waits for us, so that what the agent had said is still reported. */
const CANCEL_WAIT_MS = 800;
/** Some agents send the end of their text after the end of the turn. We wait longer if there is no closing text yet. */
const LATE_TEXT_MS = { quiet: 100, quietIfEmpty: 400, atMost: 3000 };
/** @limit How often an agent that stops at a denial is told why and goes on. Then the turn fails. */
const MOST_EXPLANATIONS = 10;

/** One turn with one agent process. */
class AcpTurn {
  private readonly listener: TurnListener;
  private sessionId?: string;
  private hasAsked = false;
  private data: Record<string, unknown> | null = null;
  private cancelTimer?: NodeJS.Timeout;

  constructor(
    private readonly agent: StartedAgent,
    private readonly turn: TurnContext,
  ) {
    this.listener = new TurnListener(turn, agent);
  }

  async run(startLimitMs: number): Promise<TurnOutcome> {
    const { agent, listener, turn } = this;
    const { signal } = turn;
    let failure: { cause: unknown } | undefined;
    signal.addEventListener('abort', this.cancel);
    try {
      const onTimeout = (): AppError => silentFor(startLimitMs);
      await this.converse(...(await withTimeLimit({ ms: startLimitMs, onTimeout }, () => this.open())));
    } catch (cause) {
      failure = { cause };
      await listener.awaitStopAtLimit();
      if (!signal.aborted && agent.connection?.isClosed) await agent.connection.process.awaitEnd();
    }
    signal.removeEventListener('abort', this.cancel);
    clearTimeout(this.cancelTimer);
    const wasInterrupted = signal.aborted;
    const explain = (cause: unknown): string =>
      wasInterrupted ? 'The turn was interrupted.' : explainFailure(cause, agent, turn.redactor);
    // What it writes on being closed would push the cause out of its last lines.
    const error = failure && explain(failure.cause);
    if (!wasInterrupted && this.sessionId) await agent.connection?.process.finish();
    agent.connection?.close();

    const { text, ...report } = await listener.end(!error);
    return {
      ...((text || !error) && { result: { result_text: text, result_data: this.data } }),
      ...report,
      ...(!this.hasAsked && { undelivered: true }),
      ...(error && { error }),
    };
  }

  private readonly cancel = (): void => {
    const { agent, sessionId } = this;
    if (sessionId) agent.connection?.cancel(sessionId);
    this.cancelTimer = setTimeout(() => agent.connection?.close(), sessionId ? CANCEL_WAIT_MS : 0);
  };

  private async open(): Promise<[AgentConnection, OpenConversation]> {
    const connection = await this.agent.connect(this.listener.handlers);
    return [connection, await openConversation(connection, this.agent, this.turn)];
  }

  private async converse(
    connection: AgentConnection,
    { sessionId, unsent }: OpenConversation,
  ): Promise<void> {
    const { turn } = this;
    const { answer } = this.listener.transcript;
    const schema = turn.blueprint?.output_schema;
    const read = schema && (await import('./structured-answer.js')).answerReader(schema);
    if (sessionId !== turn.run.executor_session_id) await turn.bind(sessionId);
    this.sessionId = sessionId;
    this.agent.step = 'during its turn';
    this.listener.begin(sessionId);
    await this.ask(connection, requestWithBacklog(turn.run), unsent);
    if (!read) return;

    let reading = read(answer.lastMessage);
    if ('problem' in reading) {
      const correction = `Your last message cannot be used: ${reading.problem}. Answer again with only a JSON object that satisfies this JSON Schema:\n${JSON.stringify(schema)}`;
      answer.startOver();
      await this.ask(connection, correction);
      reading = read(answer.lastMessage);
    }
    if ('problem' in reading) {
      throw new AppError(
        'upstream',
        `The answer does not satisfy the blueprint's output_schema, even after a correction: ${reading.problem}.`,
        { hint: 'Resume the session to ask again.' },
      );
    }
    this.data = reading.data;
  }

  /** Prompts, and goes on for as long as the agent must be told of a denial or of an answer. */
  private async ask(
    connection: AgentConnection,
    request: string,
    unsent: OpenConversation['unsent'] = {},
  ): Promise<void> {
    const { listener } = this;
    const { transcript, permissions, questions } = listener;
    let response = await this.prompt(connection, request, unsent);
    for (let explanations = 0; ;) {
      const problem = problemOf({
        response,
        lastMessage: transcript.answer.lastMessage,
        hasWorked: transcript.hasCalledTool || !transcript.answer.isEmpty,
        hasFailed: listener.hasFailed,
        outputAtSuddenEnd: transcript.endsWithText ? [] : connection.process.lastLines.slice(-SHOWN_LINES),
      });
      const isCancelled = wasCancelled(response);
      const mayGoOn = !listener.hasReachedLimit && !listener.hasFailed && (!problem || isCancelled);
      const explanation = mayGoOn && permissions.takeExplanation(isCancelled || !transcript.endsWithText);
      const next = explanation || (mayGoOn && !problem && (await questions.takeAnswers()));
      if (!next && problem) throw new AgentFailure(problem);
      if (!next) return;
      if (explanation && explanations++ === MOST_EXPLANATIONS) {
        throw new AgentFailure(
          "kept stopping at what was denied. Allow it in the blueprint's permissions, or resume with `ask`.",
        );
      }
      response = await this.prompt(connection, next, {});
    }
  }

  private async prompt(
    connection: AgentConnection,
    request: string,
    unsent: OpenConversation['unsent'],
  ): Promise<PromptResponse> {
    const { listener, sessionId, turn } = this;
    const { transcript } = listener;
    turn.signal.throwIfAborted();
    this.hasAsked = true;
    const { controller, release } = linkedController(turn.signal);
    listener.prompted(request, controller.signal);
    try {
      const params = { sessionId, prompt: promptBlocks(request, unsent) };
      const response = PromptResponse.parse(await connection.request('session/prompt', params));
      listener.answered(response);
      controller.abort();
      const { quiet, quietIfEmpty, atMost } = LATE_TEXT_MS;
      const isEmpty = !transcript.endsWithText && !wasCancelled(response);
      if (!turn.signal.aborted) await connection.untilQuiet(isEmpty ? quietIfEmpty : quiet, atMost);
      return listener.lateError ? { ...response, error: listener.lateError } : response;
    } finally {
      controller.abort();
      release();
    }
  }
}

export function runTurn(agent: AgentCommand, turn: TurnContext, startLimitMs: number): Promise<TurnOutcome> {
  return new AcpTurn(new StartedAgent(agent, turn), turn).run(startLimitMs);
}
