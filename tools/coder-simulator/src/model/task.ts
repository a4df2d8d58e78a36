import { randomUUID } from 'node:crypto';
import type { Deployment } from './deployment.js';
import type { Workspace } from './workspace.js';

export interface Report {
  id: string;
  created_at: string;
  agent_id?: string;
  app_id?: string;
  state: string;
  message: string;
  uri: string;
}

/** An agent CLI inside a workspace, which reports its own state. */
export class Task {
  readonly id: string;
  readonly log: { id: number; content: string; type: 'input' | 'output'; time: string }[] = [];
  readonly reports: Report[] = [];
  busy = false;
  /** From 2.28 a task can go before its workspace does. */
  deleted = false;
  pullRequestUrl = '';
  private cancelAnswer?: () => void;

  constructor(
    private readonly deployment: Deployment,
    readonly workspace: Workspace,
    public prompt: string,
  ) {
    this.id = deployment.tasksAreWorkspaces ? workspace.id : randomUUID();
    workspace.task = this;
  }

  get status(): string {
    const { status, ready, latest } = this.workspace;
    if (this.deployment.tasksAreWorkspaces || status === 'pending') return status;
    if (status === 'failed' || status === 'canceled') return 'error';
    if (latest.transition !== 'start') return 'paused';
    if (ready) return 'active';
    return latest.agent?.status === 'disconnected' ? 'unknown' : 'initializing';
  }

  boot(): void {
    if (this.log.length === 0) this.send(this.prompt);
    else this.report('idle', 'Ready for input');
  }

  send(input: string): void {
    this.begin(input);
    this.cancelAnswer = this.deployment.clock.after(this.deployment.settings.answerMs, () => {
      const failure = this.deployment.modelMishaps.take(this.workspace);
      if (failure) this.end('failure', failure.message);
      else this.end('idle', this.deployment.settings.answer(input));
    });
  }

  begin(input: string): void {
    this.busy = true;
    this.write('input', input);
    this.report('working', `Working on: ${input}`);
  }

  end(state: 'idle' | 'failure', output: string): void {
    this.halt();
    this.write('output', output);
    this.report(state, output);
  }

  /** Stops the turn without a report, as when the workspace goes down under it. */
  halt(): void {
    this.cancelAnswer?.();
    this.busy = false;
  }

  private write(type: 'input' | 'output', content: string): void {
    this.log.push({ id: this.log.length, content, type, time: this.deployment.clock.now() });
  }

  private report(state: string, message: string): void {
    const { agent } = this.workspace.latest;
    this.reports.push({
      id: randomUUID(),
      created_at: this.deployment.clock.now(),
      agent_id: agent?.id,
      app_id: agent?.appId,
      state,
      message: message.slice(0, 160),
      uri: this.pullRequestUrl,
    });
  }
}
