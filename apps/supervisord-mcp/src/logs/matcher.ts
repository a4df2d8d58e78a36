import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { AppError, messageOf, withTimeLimit } from '@quarterdeck/base';
import pLimit from 'p-limit';

/**
 * A sound pattern needs a few milliseconds.
 * @limit A regular expression's time for one page of a log. A slower one is refused.
 */
const TIME_LIMIT_MS = 2000;
const SPECIAL = /[\\^$.*+?()[\]{}|]/;
/** Source text, so that the bundle needs no second file. The pattern reaches it as data. */
const WORKER_SOURCE = `
const { parentPort, workerData: expression } = process.getBuiltinModule('node:worker_threads');
parentPort.on('message', (lines) =>
  parentPort.postMessage(lines.map((line) => line.search(expression))));
parentPort.postMessage('ready');`;

/**
 * A caller's regular expression. Plain text is matched in place; anything else can backtrack without
 * end, so it runs in a thread that is ended on a deadline. Make one for each call, and close it.
 */
export class Matcher {
  private readonly expression: RegExp;
  private worker: Worker | undefined;
  private readonly oneAtATime = pLimit(1);
  /** A pattern that was too slow for one log is not tried on the next. */
  private wasTooSlow = false;

  constructor(
    private readonly pattern: string,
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

  /** The indexes of the matching lines, ascending. The lines must be masked, or matches would give a secret away. */
  async matching(lines: string[], signal: AbortSignal): Promise<number[]> {
    return (await this.positions(lines, signal)).flatMap((at, index) => (at < 0 ? [] : [index]));
  }

  /** Where in each line its first match begins, or -1. */
  async positions(lines: string[], signal: AbortSignal): Promise<number[]> {
    if (!SPECIAL.test(this.pattern) || lines.length === 0)
      return lines.map((line) => line.search(this.expression));
    return this.oneAtATime(() => this.askWorker(lines, signal));
  }

  async close(): Promise<void> {
    const { worker } = this;
    this.worker = undefined;
    await worker?.terminate();
  }

  private async askWorker(lines: string[], signal: AbortSignal): Promise<number[]> {
    signal.throwIfAborted();
    if (this.wasTooSlow) throw tooSlow();
    const onTimeout = (): AppError => {
      this.wasTooSlow = true;
      return tooSlow();
    };
    try {
      const worker = this.worker ?? (await this.startWorker(signal));
      return await withTimeLimit({ ms: TIME_LIMIT_MS, signal, onTimeout }, async (limited) => {
        worker.postMessage(lines);
        return (await once(worker, 'message', { signal: limited }))[0] as number[];
      });
    } catch (error) {
      await this.close();
      signal.throwIfAborted();
      throw error;
    }
  }

  private async startWorker(signal: AbortSignal): Promise<Worker> {
    const worker = new Worker(WORKER_SOURCE, { eval: true, workerData: this.expression, execArgv: [] });
    this.worker = worker;
    await once(worker, 'message', { signal });
    return worker;
  }
}

function tooSlow(): AppError {
  return new AppError('invalid_input', 'The pattern takes too long to match, and was stopped.', {
    hint: 'Avoid a repeat inside a repeat, such as (a+)+, and a leading .*; plain text is fastest.',
  });
}
