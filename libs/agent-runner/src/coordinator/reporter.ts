import { type Logger, messageOf, withinTime } from '@quarterdeck/base';
import type {
  ClaimedRun,
  JsonObject,
  NewRequest,
  RunReport,
  SessionResult,
  SessionSandbox,
  WorktreeOpened,
} from '@quarterdeck/coordinator-protocol';
import type { TurnEvent } from '../executor.js';
import { failureText } from '../turn/failure-text.js';
import type { RunRedactor } from '../turn/run-redactor.js';
import type { CoordinatorApi } from './api.js';
import { ask, type Decision } from './ask.js';
import { EventQueue } from './event-queue.js';
import { assistantText, notice, shorten, storable, withObjectInput } from './events.js';
import { sendFinalReport } from './final-report.js';
import { Totals } from './totals.js';

export type FinalReport = RunReport & { status: 'completed' | 'failed' | 'stopped'; error?: string };

/** A report that takes longer is written to disk. */
const SAVE_AFTER_MS = 500;
/** With more single posts than this before it, the report goes first and the transcript is completed afterwards. */
const MAX_SINGLES_AHEAD = 50;
/**
 * Leaves room under the coordinator's limit of 4 MB for a request.
 * @limit A run's result. A larger one is cut, and the cut is marked.
 */
const MAX_REPORT_BYTES = 3_500_000;
const MAX_SAID_LENGTH = 100_000;

/** Tells the coordinator of one run: in order, once each, and without secrets. */
export class Reporter {
  readonly totals: Totals;
  private readonly events: EventQueue;
  private readonly runPath: string;
  private binding = Promise.resolve();
  private readonly said = { messages: [] as string[], length: 0, isCut: false };

  constructor(
    private readonly run: ClaimedRun,
    private readonly api: CoordinatorApi,
    private readonly redactor: RunRedactor,
    private readonly logger: Logger,
    /** Aborts when the runner can wait no longer. */
    private readonly signal: AbortSignal,
  ) {
    this.runPath = `/runner/runs/${encodeURIComponent(run.run_id)}`;
    this.events = new EventQueue(run, api, logger, signal);
    const path = `${this.runPath}/progress`;
    this.totals = new Totals(
      redactor,
      api.level >= 2 ? (totals, untilEnd) => api.post(path, totals, untilEnd) : undefined,
      (error) => this.logRefusal(path, error),
    );
  }

  /** The agent's newest messages, for an interrupted executor that gives no result. */
  get saidSoFar(): SessionResult | undefined {
    const { messages, isCut } = this.said;
    if (messages.length === 0) return undefined;
    const parts = isCut ? ['[earlier messages were left out]', ...messages] : messages;
    return { result_text: parts.join('\n\n'), result_data: null };
  }

  started(): Promise<void> {
    return this.api.deliver(`${this.runPath}/started`, { run_token: this.run.run_token }, this.signal);
  }

  bind(binding: {
    executor_session_id: string;
    executor_profile: string;
    project_dir: string;
  }): Promise<void> {
    const path = `/sessions/${encodeURIComponent(this.run.session_id)}/bind`;
    const body = { ...binding, hostname: this.api.registration.hostname, run_id: this.run.run_id };
    return (this.binding = this.binding
      .then(() => this.api.deliver(path, body, this.signal))
      .catch((error: unknown) => this.logRefusal(path, error)));
  }

  /** It does not wait, so that the agent begins during an outage too. The run's report follows it. */
  worktreeOpened(opened: WorktreeOpened): void {
    if (this.api.level < 3) return;
    const path = `${this.runPath}/worktree`;
    this.binding = this.api
      .deliver(path, opened, this.signal)
      .catch((error: unknown) => this.logRefusal(path, error));
  }

  /** Await it before anything runs, as the session's children and later turns are held to what it says. */
  sandboxed(sandbox: SessionSandbox): Promise<void> {
    return this.api.deliver(`${this.runPath}/sandbox`, { sandbox }, this.signal);
  }

  emit(event: TurnEvent): void {
    try {
      const stored = storable(event, this.redactor);
      this.events.add(this.api.isOurs ? stored : withObjectInput(stored));
      this.remember(assistantText(stored));
    } catch (error) {
      this.logger.warn(`An event is no JSON, and was left out. ${messageOf(error)}`);
    }
  }

  drained(signal: AbortSignal): Promise<void> {
    return this.events.drained(signal);
  }

  ask(request: Omit<NewRequest, 'request_id'>, signals: (AbortSignal | undefined)[]): Promise<Decision> {
    return ask(
      { ...request, summary: this.redactor.mask(request.summary) },
      { api: this.api, runId: this.run.run_id, after: this.events.sent(), signals, abandoned: this.signal },
    );
  }

  async end({ status, worktree, usage, warnings, ...written }: FinalReport): Promise<void> {
    const totals = this.totals.close({ usage, warnings });
    // The worktree's record is the runner's own, and a resume acts on it, so it is never masked.
    const report = fitted({ ...this.redactor.maskFields(written), ...totals, worktree });
    // Such a coordinator drops a report's warnings.
    if (this.api.level < 2) for (const warning of totals.warnings ?? []) this.events.add(notice(warning));
    const path = `${this.runPath}/${status}`;
    const delivery = this.deliver(path, report);
    const wasQuick = await withinTime({ ms: SAVE_AFTER_MS }, () => Promise.allSettled([delivery]));
    const deleteSaved = wasQuick ? undefined : this.save(path, report);
    await delivery.finally(() => this.signal.aborted || deleteSaved?.());
    await this.events.sent();
  }

  private async deliver(path: string, report: RunReport): Promise<void> {
    await this.binding;
    if (this.events.waitingSingles <= MAX_SINGLES_AHEAD) await this.events.sent();
    if (report.result && !this.api.isOurs) await this.events.postResult(report.result);
    await sendFinalReport({ path, json: report }, (route, json) =>
      this.api.deliver(route, json, this.signal),
    );
  }

  private remember(message: string): void {
    const { said } = this;
    if (!message) return;
    said.messages.push(message);
    said.length += message.length;
    while (said.length > MAX_SAID_LENGTH && said.messages.length > 1) {
      said.length -= said.messages.shift()!.length;
      said.isCut = true;
    }
  }

  private save(path: string, report: JsonObject): (() => void) | undefined {
    try {
      return this.api.outbox.save(this.run.run_id, {
        path,
        json: { runner_id: this.api.runnerId, ...report },
      });
    } catch (error) {
      this.logger.warn(
        `A waiting report could not be saved, so it is lost if the runner ends before a coordinator answers. ${failureText(error)}`,
      );
      return undefined;
    }
  }

  private logRefusal(path: string, error: unknown): void {
    if (!this.signal.aborted) this.logger.warn(`${path} was refused. ${messageOf(error)}`);
  }
}

function fitted<Report extends RunReport>(report: Report): Report {
  const fits = (value: Report): boolean => Buffer.byteLength(JSON.stringify(value)) <= MAX_REPORT_BYTES;
  if (fits(report)) return report;
  const { result_text: text, result_data: data } = report.result ?? {};
  // JSON spends at most 6 bytes on a character.
  const kept = shorten(text || JSON.stringify(data ?? ''), Math.floor(MAX_REPORT_BYTES / 7));
  const withData = { ...report, result: { result_text: kept, result_data: data ?? null } };
  if (fits(withData)) return withData;
  return { ...report, result: { result_text: `${kept}\n[result_data was too large]`, result_data: null } };
}
