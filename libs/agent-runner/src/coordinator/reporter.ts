import { randomBytes } from 'node:crypto';
import { clip, type Logger, mapStrings, messageOf, withinTime } from '@quarterdeck/base';
import type { ClaimedRun, JsonObject, RunReport } from '@quarterdeck/coordinator-protocol';
import type { TurnEvent } from '../executor.js';
import { failureText } from '../turn/failure-text.js';
import type { RunRedactor } from '../turn/run-redactor.js';
import type { CoordinatorApi } from './api.js';
import { sendFinalReport } from './final-report.js';

export type FinalReport = RunReport & { status: 'completed' | 'failed' | 'stopped'; error?: string };

/** A report that takes longer is written to disk. */
const SAVE_AFTER_MS = 500;
const MAX_EVENT_TEXT = 50_000;
const MAX_QUEUED_EVENTS = 5000;
/** Leaves room under the coordinator's limit of 4 MB for a request. */
const MAX_REPORT_BYTES = 3_500_000;

/** Tells the coordinator of one run: in order, once each, and without secrets. */
export class Reporter {
  private readonly keyPrefix = randomBytes(6).toString('hex');
  private readonly sessionPath: string;
  private readonly runPath: string;
  private queue = Promise.resolve();
  private queued = 0;
  private dropped = 0;
  private count = 0;

  constructor(
    private readonly run: ClaimedRun,
    private readonly api: CoordinatorApi,
    private readonly redactor: RunRedactor,
    private readonly logger: Logger,
    /** Aborts when the runner can wait no longer. */
    private readonly signal: AbortSignal,
  ) {
    this.sessionPath = `/sessions/${encodeURIComponent(run.session_id)}`;
    this.runPath = `/runner/runs/${encodeURIComponent(run.run_id)}`;
  }

  started(): Promise<void> {
    return this.api.deliver(`${this.runPath}/started`, { run_token: this.run.run_token }, this.signal);
  }

  bind(binding: {
    executor_session_id: string;
    executor_profile: string;
    project_dir: string;
  }): Promise<void> {
    const { hostname } = this.api.registration;
    return this.enqueue(`${this.sessionPath}/bind`, { ...binding, hostname, run_id: this.run.run_id });
  }

  emit(event: TurnEvent): void {
    if (this.queued >= MAX_QUEUED_EVENTS) return void this.dropped++;
    this.reportDroppedEvents();
    this.send(mapStrings(this.redactor.maskFields(event), (text) => shorten(text, MAX_EVENT_TEXT)));
  }

  async end({ status, worktree, ...written }: FinalReport): Promise<void> {
    // The worktree's record is the runner's own, and a resume acts on it, so it is never masked.
    const report = fitted({ ...this.redactor.maskFields(written), worktree });
    this.reportDroppedEvents();
    if (report.result && !this.api.isOurs) this.send({ event_type: 'result', ...report.result });
    const path = `${this.runPath}/${status}`;
    const delivery = this.queue.then(() =>
      sendFinalReport({ path, json: report }, (route, json) => this.api.deliver(route, json, this.signal)),
    );
    const wasQuick = await withinTime({ ms: SAVE_AFTER_MS }, () => Promise.allSettled([delivery]));
    const deleteSaved = wasQuick ? undefined : this.save(path, report);
    await delivery.finally(() => this.signal.aborted || deleteSaved?.());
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

  private reportDroppedEvents(): void {
    if (this.dropped === 0) return;
    const text = `[${this.dropped} events were left out, as the coordinator could not take them in time]`;
    this.dropped = 0;
    this.send({ event_type: 'message', role: 'system', content: [{ type: 'text', text }] });
  }

  private send(event: TurnEvent): void {
    void this.enqueue(`${this.sessionPath}/events`, {
      timestamp: new Date().toISOString(),
      ...event,
      session_id: this.run.session_id,
      run_id: this.run.run_id,
      event_key: `${this.keyPrefix}-${++this.count}`,
    });
  }

  private enqueue(path: string, body: object): Promise<void> {
    this.queued++;
    return (this.queue = this.queue
      .then(() => this.api.deliver(path, body, this.signal))
      .catch((error: unknown) => {
        if (!this.signal.aborted) this.logger.warn(`${path} was refused. ${messageOf(error)}`);
      })
      .finally(() => this.queued--));
  }
}

function shorten(text: string, length: number): string {
  return text.length <= length ? text : `${clip(text, length)}\n[cut from ${text.length} characters]`;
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
