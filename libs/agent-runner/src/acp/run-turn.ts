import { setImmediate as nextTick } from 'node:timers/promises';
import * as acp from '@agentclientprotocol/sdk/unstable';
import { AppError, packageInfo, withTimeLimit } from '@quarterdeck/base';
import type { AgentCommand, TurnContext, TurnOutcome } from '../executor.js';
import { AgentProcess } from './agent-process.js';
import { type AgentProgress, explainFailure } from './failure.js';
import { PermissionHandler } from './permissions/handler.js';
import { promptText, requestWithBacklog } from './prompt.js';
import { type OpenConversation, openConversation } from './session.js';
import { Transcript } from './transcript.js';

/** Less than the runner waits for us, so that what the agent had said is still reported. */
const CANCEL_WAIT_MS = 800;

const EARLY_ENDS: Partial<Record<acp.StopReason, { what: string; hint: string }>> = {
  max_tokens: { what: "reached its model's token limit", hint: 'Resume it to go on, or split the task.' },
  max_turn_requests: { what: 'reached its limit of steps for one turn', hint: 'Resume it to go on.' },
  refusal: { what: 'refused the task', hint: 'Rephrase it in a new session.' },
  cancelled: { what: 'cancelled its turn', hint: 'Resume it to go on.' },
};

/** One turn with one agent process. */
class AcpTurn {
  private readonly connection: acp.ClientConnection;
  private readonly transcript: Transcript;
  private readonly permissions: PermissionHandler;
  private readonly progress: AgentProgress = { step: 'while starting' };
  private sessionId?: string;
  private hasAsked = false;
  private usage: TurnOutcome['usage'];
  private data: Record<string, unknown> | null = null;
  private cancelTimer?: NodeJS.Timeout;

  constructor(
    private readonly agent: AgentCommand,
    private readonly turn: TurnContext,
    private readonly process: AgentProcess,
  ) {
    this.transcript = new Transcript(turn);
    this.permissions = new PermissionHandler(turn);
    this.connection = acp
      .client({ name: 'quarterdeck' })
      .onNotification('session/update', ({ params }) => {
        // An agent's own sub-agents report under other ids.
        if (params.sessionId === this.sessionId) this.transcript.add(params.update);
      })
      .onRequest('session/request_permission', async ({ params }) => {
        // The update that describes the call may still be on its way through the SDK.
        await nextTick();
        const call = this.transcript.track(params.toolCall);
        this.transcript.announce(call);
        return { outcome: await this.permissions.answer(call, params.options) };
      })
      .connect(process.stream);
    void process.ended.then(() => this.connection.close());
  }

  async run(startLimitMs: number): Promise<TurnOutcome> {
    const { signal } = this.turn;
    let error: string | undefined;
    signal.addEventListener('abort', this.cancel);
    try {
      signal.throwIfAborted();
      const onTimeout = (): AppError =>
        new AppError('timeout', `was silent for ${startLimitMs / 1000} s`, {
          hint: 'Check its command and its login.',
        });
      await this.converse(await withTimeLimit({ ms: startLimitMs, onTimeout }, () => this.open()));
    } catch (thrown) {
      if (!signal.aborted && this.connection.signal.aborted) await this.process.awaitEnd();
      error = signal.aborted
        ? 'The turn was interrupted.'
        : explainFailure(thrown, this.agent, this.process, this.progress, this.turn);
    }
    signal.removeEventListener('abort', this.cancel);
    clearTimeout(this.cancelTimer);
    this.transcript.endMessage();
    if (!signal.aborted && this.sessionId) await this.process.finish();
    this.connection.close();
    this.reportUnconnectedServers();

    const text = this.transcript.messages.join('\n\n');
    const denied = [...this.permissions.denied];
    return {
      ...((text || !error) && { result: { result_text: text, result_data: this.data } }),
      ...(this.usage && { usage: this.usage }),
      ...(denied.length > 0 && { denied }),
      ...(!this.hasAsked && { undelivered: true }),
      ...(error && { error }),
    };
  }

  private readonly cancel = (): void => {
    const { connection, sessionId } = this;
    if (sessionId) connection.agent.notify('session/cancel', { sessionId }).catch(() => undefined);
    this.cancelTimer = setTimeout(() => connection.close(), sessionId ? CANCEL_WAIT_MS : 0);
  };

  private async open(): Promise<OpenConversation> {
    const { agent, turn, connection, progress } = this;
    const initialized = await connection.agent.request('initialize', {
      protocolVersion: acp.PROTOCOL_VERSION,
      clientInfo: { name: 'quarterdeck', version: packageInfo().version },
    });
    if (initialized.protocolVersion !== acp.PROTOCOL_VERSION) {
      throw new AppError(
        'not_configured',
        `The agent "${agent.name}" does not speak version ${acp.PROTOCOL_VERSION} of the Agent Client Protocol.`,
        { hint: 'Use a release that does.' },
      );
    }
    this.process.markAsSpeakingAcp();
    progress.initialized = initialized;
    if (turn.run.executor_session_id) {
      progress.step = "while loading the conversation, which it keeps in its runner's home folder";
    }
    const capabilities = initialized.agentCapabilities ?? {};
    return openConversation({ agent, turn, capabilities, peer: connection.agent });
  }

  private async converse({ sessionId, unsentInstructions }: OpenConversation): Promise<void> {
    const { turn, transcript } = this;
    const schema = turn.blueprint?.output_schema;
    const read = schema && (await import('./structured-answer.js')).answerReader(schema);
    if (sessionId !== turn.run.executor_session_id) await turn.bind(sessionId);
    await nextTick();
    this.sessionId = sessionId;
    this.progress.step = 'during its turn';
    await this.ask(sessionId, requestWithBacklog(turn.run), unsentInstructions);
    if (!read) return;

    let reading = read(transcript.messages.at(-1) ?? '');
    if ('problem' in reading) {
      const correction = `Your last message cannot be used: ${reading.problem}. Answer again with only a JSON object that satisfies this JSON Schema:\n${JSON.stringify(schema)}`;
      await this.ask(sessionId, correction);
      reading = read(transcript.messages.at(-1) ?? '');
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

  /** Gemini leaves out MCP servers in a folder that it does not trust, and hints at it only on exit. */
  private reportUnconnectedServers(): void {
    if (this.progress.initialized?.agentInfo?.name !== 'gemini-cli') return;
    if (!this.process.lastLines.some((line) => /folder is not trusted|untrusted folder/.test(line))) return;
    for (const { name } of this.turn.mcpServers) {
      this.permissions.recordDenial(
        `connect to ${name}: Gemini does not trust this folder. Trust it in Gemini, or add --skip-trust to the agent's command`,
      );
    }
  }

  private async ask(sessionId: string, request: string, instructions = ''): Promise<void> {
    this.turn.signal.throwIfAborted();
    this.hasAsked = true;
    this.transcript.prompted(request);
    const { stopReason, usage } = await this.connection.agent
      .request('session/prompt', {
        sessionId,
        prompt: [{ type: 'text', text: promptText(request, instructions) }],
      })
      // The reply can overtake the last updates inside the SDK.
      .finally(nextTick);
    this.transcript.endMessage();
    if (usage) {
      this.usage = {
        input_tokens: (this.usage?.input_tokens ?? 0) + usage.inputTokens,
        output_tokens: (this.usage?.output_tokens ?? 0) + usage.outputTokens,
      };
    }
    const earlyEnd = EARLY_ENDS[stopReason];
    if (earlyEnd)
      throw new AppError('upstream', `The agent "${this.agent.name}" ${earlyEnd.what}.`, {
        hint: earlyEnd.hint,
      });
  }
}

export async function runTurn(
  agent: AgentCommand,
  turn: TurnContext,
  startLimitMs: number,
): Promise<TurnOutcome> {
  const process = new AgentProcess(await turn.spawn(agent.command, agent.env));
  return new AcpTurn(agent, turn, process).run(startLimitMs);
}
