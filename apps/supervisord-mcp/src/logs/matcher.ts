import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { AppError, linkedController, messageOf, type Redactor } from '@quarterdeck/base';

/** For one batch of lines, which a sound pattern passes in a few milliseconds. */
const DEADLINE_MS = 2000;
const SPECIAL = /[\\^$.*+?()[\]{}|]/;
/** Source text, so that the bundle needs no second file. The pattern reaches it as data. */
const WORKER_SOURCE = `
const { parentPort, workerData: expression } = process.getBuiltinModule('node:worker_threads');
parentPort.on('message', (lines) =>
  parentPort.postMessage(lines.flatMap((line, index) => (expression.test(line) ? [index] : []))));
parentPort.postMessage('ready');`;

/**
 * A caller's regular expression. Plain text is matched in place; anything else can backtrack without
 * end, so it runs in a thread that is ended on a deadline. Make one for each call, and close it.
 */
export class Matcher {
  private readonly expression: RegExp;
  private worker: Worker | undefined;
  private queue: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly pattern: string,
    /** Lines are matched as a reply would show them, or matches would give a secret away bit by bit. */
    private readonly redactor: Pick<Redactor, 'mask'>,
    { ignoreCase = false } = {},
  ) {
    try {
      this.expression = new RegExp(pattern, ignoreCase ? 'i' : '');
    } catch (error) {
      throw new AppError('invalid_input', `${messageOf(error)}.`, {
        hint: 'The pattern is a JavaScript regular expression: put \\ before a literal ( [ * + or ?.',
      });
    }
  }

  /** The indexes of the matching lines, ascending. Credential shapes must be masked already. */
  async matching(lines: string[], signal: AbortSignal): Promise<number[]> {
    const shown = lines.map((line) => this.redactor.mask(line));
    if (!SPECIAL.test(this.pattern) || shown.length === 0)
      return shown.flatMap((line, index) => (this.expression.test(line) ? [index] : []));
    const turn = this.queue.then(() => this.askWorker(shown, signal));
    // One host's abort is no concern of the next, but a pattern that was too slow once is refused for good.
    this.queue = turn.catch((error: unknown) =>
      signal.aborted ? undefined : Promise.reject(error as Error),
    );
    this.queue.catch(() => undefined);
    return turn;
  }

  async close(): Promise<void> {
    const { worker } = this;
    this.worker = undefined;
    await worker?.terminate();
  }

  private async askWorker(lines: string[], signal: AbortSignal): Promise<number[]> {
    signal.throwIfAborted();
    const { controller, release } = linkedController(signal);
    let timer: NodeJS.Timeout | undefined;
    try {
      if (!this.worker) {
        this.worker = new Worker(WORKER_SOURCE, { eval: true, workerData: this.expression, execArgv: [] });
        await once(this.worker, 'message', { signal });
      }
      timer = setTimeout(() => controller.abort(), DEADLINE_MS);
      this.worker.postMessage(lines);
      const [indexes] = (await once(this.worker, 'message', { signal: controller.signal })) as [number[]];
      return indexes;
    } catch (error) {
      await this.close();
      signal.throwIfAborted();
      if (timer === undefined) throw error;
      throw new AppError('invalid_input', 'The pattern takes too long to match, and was stopped.', {
        hint: 'Avoid a repeat inside a repeat, such as (a+)+, and a leading .*; plain text is fastest.',
      });
    } finally {
      clearTimeout(timer);
      release();
    }
  }
}
