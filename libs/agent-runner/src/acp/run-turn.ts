import { setImmediate as nextTick } from 'node:timers/promises';
import * as acp from '@agentclientprotocol/sdk/unstable';
import { packageInfo } from '@quarterdeck/base';
import type { AgentCommand, Turn, TurnOutcome } from '../executor.js';
import { AgentProcess } from './agent-process.js';
import { explainFailure, type Progress, StartTimeout, TurnFailure } from './failure.js';
import { Gatekeeper } from './permissions/gatekeeper.js';
import { promptText, requestWithBacklog } from './prompt.js';
import { type OpenSession, openSession } from './session.js';
import { Transcript } from './transcript.js';

/** Less than the runner waits for us, so that what the agent had said is still reported. */
const CANCEL_WAIT_MS = 800;

const EARLY_ENDS: Partial<Record<acp.StopReason, string>> = {
  max_tokens: "reached its model's token limit. Resume it to go on, or split the task.",
  max_turn_requests: 'reached its limit of steps for one turn. Resume it to go on.',
  refusal: 'refused the task. Rephrase it in a new session.',
  cancelled: 'cancelled its turn. Resume it to go on.',
};

/** One turn with one agent process. */
class Conversation {
  private readonly connection: acp.ClientConnection;
  private readonly transcript: Transcript;
  private readonly gatekeeper: Gatekeeper;
  private readonly progress: Progress = { step: 'while starting' };
  private sessionId?: string;
  private hasAsked = false;
  private usage: TurnOutcome['usage'];
  private data: Record<string, unknown> | null = null;
  private cancelTimer?: NodeJS.Timeout;

  constructor(
    private readonly agent: AgentCommand,
    private readonly turn: Turn,
    private readonly process: AgentProcess,
  ) {
    this.transcript = new Transcript(turn);
    this.gatekeeper = new Gatekeeper(turn);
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
        return { outcome: await this.gatekeeper.answer(call, params.options) };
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
      await this.converse(await this.open(startLimitMs));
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
    this.noteUnconnectedServers();

    const text = this.transcript.messages.join('\n\n');
    const denied = [...this.gatekeeper.denied];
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

  private async open(limitMs: number): Promise<OpenSession> {
    const { agent, turn, connection, progress } = this;
    const giveUp = (): void => connection.close(new StartTimeout(`was silent for ${limitMs / 1000} s`));
    const timer = setTimeout(giveUp, limitMs);
    try {
      const greeting = await connection.agent.request('initialize', {
        protocolVersion: acp.PROTOCOL_VERSION,
        clientInfo: { name: 'quarterdeck', version: packageInfo().version },
      });
      if (greeting.protocolVersion !== acp.PROTOCOL_VERSION) {
        throw new TurnFailure(
          `The agent "${agent.name}" does not speak version ${acp.PROTOCOL_VERSION} of the Agent Client Protocol. Use a release that does.`,
        );
      }
      this.process.markAsSpeakingAcp();
      progress.greeting = greeting;
      if (turn.run.executor_session_id) {
        progress.step = "while loading the conversation, which it keeps in its runner's home folder";
      }
      const capabilities = greeting.agentCapabilities ?? {};
      return await openSession({ agent, turn, capabilities, peer: connection.agent });
    } finally {
      clearTimeout(timer);
    }
  }

  private async converse({ sessionId, unsentInstructions }: OpenSession): Promise<void> {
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
      throw new TurnFailure(
        `The answer does not satisfy the blueprint's output_schema, even after a correction: ${reading.problem}. Resume the session to ask again.`,
      );
    }
    this.data = reading.data;
  }

  /** Gemini leaves out MCP servers in a folder that it does not trust, and hints at it only on exit. */
  private noteUnconnectedServers(): void {
    if (this.progress.greeting?.agentInfo?.name !== 'gemini-cli') return;
    if (!this.process.lastLines.some((line) => /folder is not trusted|untrusted folder/.test(line))) return;
    for (const { name } of this.turn.mcpServers) {
      this.gatekeeper.note(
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
    if (earlyEnd) throw new TurnFailure(`The agent "${this.agent.name}" ${earlyEnd}`);
  }
}

export async function runTurn(agent: AgentCommand, turn: Turn, startLimitMs: number): Promise<TurnOutcome> {
  const process = new AgentProcess(await turn.spawn(agent.command, agent.env));
  return new Conversation(agent, turn, process).run(startLimitMs);
}
