import { isAppError, messageOf, type ServiceContext, waitAtMost } from '@quarterdeck/base';
import type { Recorder } from './recorder.js';
import { exportPlanFrom } from './settings.js';
import { readTraceparent, type SpanStart } from './span.js';

/** @limit How long a program that ends waits for the collector. Its last spans are then dropped. */
const LAST_EXPORT_MS = 300;

/** Records spans where OpenTelemetry's variables ask for it. Elsewhere it loads nothing, and hands each parent on. */
export class Tracer {
  private readonly recorder: Promise<Recorder | undefined> | undefined;
  private closing: Promise<unknown> | undefined;

  constructor({ settings, logger }: Pick<ServiceContext, 'settings' | 'logger'>, service: string) {
    // The variables may be meant for another program, so a fault in them stops nothing.
    const giveUp = (error: unknown): undefined =>
      void logger.warn('tracing is off', { reason: messageOf(error) });
    try {
      const plan = exportPlanFrom(settings);
      this.recorder =
        plan &&
        import('./recorder.js').then(({ Recorder }) => new Recorder(plan, service, logger)).catch(giveUp);
    } catch (error) {
      giveUp(error);
    }
  }

  /**
   * Runs work in a span, and gives it the `traceparent` for whatever it calls. A failure is recorded by its code
   * alone: that of a thrown AppError, or what `errorIn` finds in the result.
   */
  trace<T>(
    start: SpanStart,
    work: (traceparent: string | undefined) => Promise<T>,
    errorIn: (result: T) => string | undefined = () => undefined,
  ): Promise<T> {
    const parent = readTraceparent(start.parent);
    if (!this.recorder) return work(parent);
    return this.recorder.then(async (recorder) => {
      const span = recorder?.start({ ...start, parent });
      try {
        const result = await work(span?.traceparent ?? parent);
        span?.end(errorIn(result));
        return result;
      } catch (error) {
        span?.end(isAppError(error) ? error.code : '_OTHER');
        throw error;
      }
    });
  }

  /** A runner and its facade share one tracer, and both close it. The wait is made once. */
  async close(): Promise<void> {
    const recorder = await this.recorder;
    if (recorder) await (this.closing ??= waitAtMost(recorder.close(), LAST_EXPORT_MS));
  }
}
