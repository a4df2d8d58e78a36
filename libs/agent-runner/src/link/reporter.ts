import { randomBytes } from 'node:crypto';
import { clip, mapStrings, MASK, messageOf, type ServiceContext, waitAtMost } from '@quarterdeck/base';
import type { ClaimedRun, RunReport } from '@quarterdeck/coordinator-protocol';
import type { TurnEvent } from '../executor.js';
import { hasStatus, type Link } from './link.js';

export type Ending = RunReport & { status: 'completed' | 'failed' | 'stopped'; error?: string };

/** A report that takes longer is written to disk. */
const KEEP_AFTER_MS = 500;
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
    private readonly link: Link,
    private readonly context: ServiceContext,
    /** Aborts when the runner can wait no longer. */
    private readonly signal: AbortSignal,
  ) {
    this.sessionPath = `/sessions/${encodeURIComponent(run.session_id)}`;
    this.runPath = `/runner/runs/${encodeURIComponent(run.run_id)}`;
  }

  started(): Promise<void> {
    return this.link.deliver(`${this.runPath}/started`, { run_token: this.run.run_token }, this.signal);
  }

  bind(binding: {
    executor_session_id: string;
    executor_profile: string;
    project_dir: string;
  }): Promise<void> {
    const { hostname } = this.link.registration;
    return this.enqueue(`${this.sessionPath}/bind`, { ...binding, hostname, run_id: this.run.run_id });
  }

  emit(event: TurnEvent): void {
    if (this.queued >= MAX_QUEUED_EVENTS) return void this.dropped++;
    this.noteDropped();
    this.send(mapStrings(event, (text) => shorten(this.mask(text), MAX_EVENT_TEXT)));
  }

  async end({ status, ...rest }: Ending): Promise<void> {
    const report = fitted(mapStrings(rest, (text) => this.mask(text)));
    this.noteDropped();
    if (report.result && !this.link.isOurs) this.send({ event_type: 'result', ...report.result });
    const path = `${this.runPath}/${status}`;
    const delivery = this.queue.then(() => this.deliverReport(path, report));
    let isSettled = false;
    await waitAtMost(
      delivery.finally(() => (isSettled = true)),
      KEEP_AFTER_MS,
    );
    const forget = isSettled ? undefined : this.keep(path, report);
    await delivery.finally(() => this.signal.aborted || forget?.());
  }

  private keep(path: string, report: object): (() => void) | undefined {
    try {
      return this.link.outbox.keep(this.run.run_id, {
        path,
        json: { runner_id: this.link.runnerId, ...report },
      });
    } catch (error) {
      this.context.logger.warn('A waiting report could not be saved to disk', { error });
      return undefined;
    }
  }

  private async deliverReport(path: string, report: object): Promise<void> {
    try {
      await this.link.deliver(path, report, this.signal);
    } catch (error) {
      if (!hasStatus(error, 400, 413, 422, 500)) throw error;
      const reason = `The run ended, but its report was refused. ${messageOf(error)}`;
      await this.link.deliver(`${this.runPath}/failed`, { error: reason }, this.signal);
    }
  }

  private noteDropped(): void {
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
      .then(() => this.link.deliver(path, body, this.signal))
      .catch((error: unknown) => {
        if (!this.signal.aborted) this.context.logger.warn(`${path} was refused. ${messageOf(error)}`);
      })
      .finally(() => this.queued--));
  }

  /** The run's token is kept out of the redactor, which would compile its pattern anew for every run. */
  mask(text: string): string {
    const clean = this.context.redactor.mask(text);
    return this.run.run_token ? clean.replaceAll(this.run.run_token, MASK) : clean;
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
