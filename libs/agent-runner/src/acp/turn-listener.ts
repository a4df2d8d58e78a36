import { linkedController, untilAborted, waitAtMost } from '@quarterdeck/base';
import type { RunReport } from '@quarterdeck/coordinator-protocol';
import type { TurnContext } from '../executor.js';
import type { AgentListener } from './connection.js';
import { PermissionHandler } from './permissions/handler.js';
import { QuestionHandler } from './questions/handler.js';
import type { StartedAgent } from './start-agent.js';
import { Transcript } from './transcript.js';
import { UsageMeter } from './usage.js';
import type { PromptResponse, Update } from './wire/shapes.js';

/** A total that comes just before the end of the turn goes with its report, so that no limit stops a finished turn. */
const PROGRESS_DELAY_MS = 200;
const STOP_WAIT_MS = 3000;

/** Takes in all that an agent sends during a turn. */
export class TurnListener {
  readonly transcript: Transcript;
  readonly permissions: PermissionHandler;
  /** Whether an update has said that the newest prompt failed. */
  hasFailed = false;
  /** An error that followed the response to the newest prompt. */
  lateError: unknown;
  readonly questions: QuestionHandler;
  private readonly meter: UsageMeter;
  private readonly inFlight = new Set<Promise<unknown>>();
  private readonly over = new AbortController();
  private sessionId?: string;
  /** Aborts when the prompt under way has ended. */
  private promptSignal?: AbortSignal;
  private progressTimer?: NodeJS.Timeout;
  private hasLostUpdate = false;

  constructor(
    private readonly turn: TurnContext,
    private readonly agent: StartedAgent,
  ) {
    this.permissions = new PermissionHandler(turn, agent);
    this.questions = new QuestionHandler(turn);
    this.meter = new UsageMeter(turn.run);
    this.transcript = new Transcript(turn, (call) => {
      this.permissions.checkUnasked(call);
      this.meter.addToolResult();
    });
  }

  readonly handlers: AgentListener = {
    onUpdate: (update, sessionId) => this.add(update, sessionId),
    onLoss: () => void (this.hasLostUpdate ||= this.sessionId !== undefined),
    onLateError: (error) => void (this.lateError = error),
    drained: () => this.turn.drained?.() ?? Promise.resolve(),
    onPermission: ({ toolCall, options }, signal) => {
      const call = this.transcript.asked(toolCall);
      return this.duringPrompt(signal, (both) => this.permissions.answer(call, options, both));
    },
    onQuestion: (form, signal) => {
      // A person should read what led to the question.
      this.transcript.answer.endMessage();
      if (!this.agent.dialect.asksMeanwhile?.(form))
        return this.duringPrompt(signal, (both) => this.questions.answer(form, both));
      this.inFlight.add(this.questions.askMeanwhile(form, this.over.signal));
      // Given the answer here, the agent would begin a turn of its own. It gets it in a prompt.
      return Promise.reject(new Error('The answer will come as a message.'));
    },
  };

  /** What came before is replayed history or a greeting, and was dropped. */
  begin(sessionId: string): void {
    this.sessionId = sessionId;
  }

  prompted(text: string, signal: AbortSignal): void {
    [this.promptSignal, this.hasFailed, this.lateError] = [signal, false, undefined];
    this.meter.isPrompting = true;
    this.transcript.prompted(text);
    this.reportProgress();
  }

  answered(response: PromptResponse): void {
    const { dialect } = this.agent;
    this.meter.addResponse(dialect.tokensOf?.(response) ?? response.usage, dialect);
  }

  /** Whether this turn has used up a limit, so that no further prompt should be sent. */
  get hasReachedLimit(): boolean {
    const { cost_left_usd = Infinity, limits } = this.turn.run;
    const { cost_usd, input_tokens = 0, output_tokens = 0 } = this.meter.usage ?? {};
    return (
      (cost_usd ?? 0) >= cost_left_usd || input_tokens + output_tokens >= (limits?.max_tokens ?? Infinity)
    );
  }

  /** An agent that broke off at a limit has not failed. The coordinator stops the run, and names the limit. */
  async awaitStopAtLimit(): Promise<void> {
    const { progress, signal } = this.turn;
    if (!progress || !this.hasReachedLimit) return;
    progress({ usage: this.meter.usage, warnings: this.knownWarnings(false) });
    await waitAtMost(untilAborted(signal), STOP_WAIT_MS);
  }

  async end(
    hasCompleted: boolean,
  ): Promise<Pick<RunReport, 'usage' | 'denied' | 'warnings'> & { text: string }> {
    const { agent, permissions, transcript, turn } = this;
    clearTimeout(this.progressTimer);
    this.sessionId = undefined;
    for (const call of transcript.end()) permissions.checkUnasked(call);
    this.over.abort();
    await Promise.allSettled(this.inFlight);
    const servers = turn.mcpServers.map(({ name }) => name);
    const lastLines = agent.connection?.process.lastLines ?? [];
    for (const denial of agent.dialect.denialsIn?.(lastLines, servers) ?? [])
      permissions.recordDenial(denial);
    const warnings = [
      ...this.knownWarnings(hasCompleted),
      ...(await permissions.warnings()),
      ...this.questions.warnings,
      ...(transcript.answer.isCut
        ? ['The answer was too long to keep whole, and its middle is left out.']
        : []),
      ...(this.hasLostUpdate
        ? ['A broken or oversized message was skipped, so the answer or the events lack a part.']
        : []),
    ];
    const { usage } = this.meter;
    return {
      text: transcript.answer.text,
      ...(usage && { usage }),
      ...(permissions.denied.size > 0 && { denied: [...permissions.denied] }),
      ...(warnings.length > 0 && { warnings }),
    };
  }

  private add(update: Update, sessionId: unknown): void {
    const isOfTurn = this.sessionId !== undefined;
    // An agent's own sub-agents report under other ids.
    if (isOfTurn && sessionId != null && sessionId !== this.sessionId && sessionId !== Number(this.sessionId))
      return;
    if (update.sessionUpdate === 'usage_update') {
      this.meter.addUpdate(update, isOfTurn);
      this.progressTimer ??= setTimeout(() => this.reportProgress(), PROGRESS_DELAY_MS);
    }
    if (!isOfTurn) return;
    const { dialect } = this.agent;
    if (dialect.signalsFailure?.(update)) {
      // The cause must not run on from what the agent was saying.
      this.transcript.answer.endMessage();
      this.hasFailed = true;
    }
    this.transcript.add(update, dialect);
  }

  private knownWarnings(isOver: boolean): string[] {
    const { profile, dialect, setUp } = this.agent;
    return [...(setUp.warnings ?? []), ...this.meter.warnings(profile.name, dialect, isOver)];
  }

  private reportProgress(): void {
    clearTimeout(this.progressTimer);
    this.progressTimer = undefined;
    const [usage, warnings] = [this.meter.usage, this.knownWarnings(false)];
    if (this.promptSignal?.aborted === false && (usage || warnings.length > 0))
      this.turn.progress?.({ usage, warnings });
  }

  /** Nobody is left waiting on a request that has outlived its prompt. */
  private duringPrompt<T>(withdrawn: AbortSignal, answer: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const { controller, release } = linkedController(withdrawn, this.promptSignal ?? this.turn.signal);
    const answering = answer(controller.signal).finally(() => {
      release();
      this.inFlight.delete(answering);
    });
    this.inFlight.add(answering);
    return answering;
  }
}
