import { EventEmitter } from 'node:events';
import { send } from './client.js';

export const ANSWER = 'answered at once';

/** Speaks a runner's side of the wire and executes nothing. It emits `claimed` with the time, and `completed`. */
export class NoopRunner extends EventEmitter {
  private hasLeft = false;
  private polling: Promise<void> | undefined;

  private constructor(
    private readonly url: string,
    private readonly id: string,
  ) {
    super();
  }

  static async register(url: string): Promise<NoopRunner> {
    const identity = { hostname: 'bench', project_dir: '/', executor_profile: 'noop' };
    const registration = { ...identity, executor: { type: 'autonomous' }, max_runs: 4 };
    const reply = await send('POST', `${url}/runner/register`, registration);
    return new NoopRunner(url, JSON.parse(reply).runner_id);
  }

  /** Like the real runner, it asks for the next run while it reports on the last. */
  start(): this {
    const poll = async (): Promise<void> => {
      while (!this.hasLeft) {
        const reply = await send('GET', `${this.url}/runner/runs?runner_id=${this.id}`);
        const runId: string | undefined = JSON.parse(reply || '{}').run?.run_id;
        if (!runId) continue;
        this.emit('claimed', performance.now());
        this.report(runId).catch((error) => this.emit('error', error));
      }
    };
    this.polling = poll().catch((error) => void (this.hasLeft || this.emit('error', error)));
    return this;
  }

  async leave(): Promise<void> {
    this.hasLeft = true;
    await send('DELETE', `${this.url}/runners/${this.id}?self=true`);
    await this.polling;
  }

  private async report(runId: string): Promise<void> {
    const run = `${this.url}/runner/runs/${runId}`;
    await send('POST', `${run}/started`, { runner_id: this.id });
    await send('POST', `${run}/completed`, { runner_id: this.id, result: { result_text: ANSWER } });
    this.emit('completed');
  }
}
