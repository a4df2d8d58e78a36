import { type RunProgress, Usage } from '@quarterdeck/coordinator-protocol';
import type { RunRedactor } from '../turn/run-redactor.js';
import { untilAnswered } from './retry.js';

/** @limit The warnings of a run. Further ones are left out. */
const MAX_WARNINGS = 50;
const MAX_WARNING_LENGTH = 2000;
const BAD_USAGE = 'The agent reported a usage that is no count of tokens, so it was left out.';

/** A run's usage and warnings so far. One request at a time tells the coordinator, always of the newest. */
export class Totals {
  private readonly controller = new AbortController();
  private readonly runnerWarnings = new Set<string>();
  private executorWarnings: string[] = [];
  private usage: Usage | undefined;
  private lastSent = '{}';
  private isSending = false;

  constructor(
    private readonly redactor: RunRedactor,
    /** Undefined for a coordinator that takes no progress. */
    private readonly post: ((totals: RunProgress, signal: AbortSignal) => Promise<void>) | undefined,
    private readonly onRefusal: (error: unknown) => void,
  ) {}

  /** Takes the executor's totals. A field that it leaves out keeps its value. */
  update({ usage, warnings }: RunProgress): void {
    if (warnings) this.executorWarnings = warnings;
    // The coordinator would refuse the whole report for one bad number.
    const checked = usage && Usage.safeParse(usage);
    if (checked?.success) this.usage = checked.data;
    else if (checked) this.runnerWarnings.add(BAD_USAGE);
    void this.sendNewest();
  }

  /** Adds warnings of the runner's own, which the executor's totals do not replace. */
  warn(warnings: string[]): void {
    for (const warning of warnings) this.runnerWarnings.add(warning);
    void this.sendNewest();
  }

  /** Stops sending, and gives what the run's report should carry. */
  close(last: RunProgress): RunProgress {
    this.controller.abort();
    this.update(last);
    return this.current();
  }

  private current(): RunProgress {
    const warnings = [...new Set([...this.runnerWarnings, ...this.executorWarnings])]
      .slice(0, MAX_WARNINGS)
      .map((warning) => this.redactor.mask(warning, { maxLength: MAX_WARNING_LENGTH }));
    return { ...(this.usage && { usage: this.usage }), ...(warnings.length > 0 && { warnings }) };
  }

  private async sendNewest(): Promise<void> {
    const { post } = this;
    const { signal } = this.controller;
    if (!post || this.isSending) return;
    const attempt = (): Promise<void> => {
      const totals = this.current();
      this.lastSent = JSON.stringify(totals);
      return post(totals, signal);
    };
    this.isSending = true;
    while (!signal.aborted && JSON.stringify(this.current()) !== this.lastSent)
      await untilAnswered(attempt, { signal }).catch(
        (error: unknown) => signal.aborted || this.onRefusal(error),
      );
    this.isSending = false;
  }
}
