import { randomUUID } from 'node:crypto';
import { Refusal } from '../refusal.js';
import type { Preset, User, Version } from './catalog.js';
import type { Deployment } from './deployment.js';
import type { Task } from './task.js';

export type Transition = 'start' | 'stop' | 'delete';
export interface Blueprint {
  version: Version;
  preset?: Preset;
  parameters: Record<string, string>;
}
export interface Build extends Blueprint {
  id: string;
  workspace: Workspace;
  number: number;
  transition: Transition;
  createdAt: string;
  completedAt?: string;
  job: 'pending' | 'running' | 'succeeded' | 'failed' | 'canceled';
  error?: string;
  errorCode?: string;
  /** The workspace agent, which exists once a start build has succeeded. */
  agent?: { id: string; appId: string; status: string; lifecycle: string };
}

const UNDER_WAY = { start: 'starting', stop: 'stopping', delete: 'deleting' };
const DONE = { start: 'running', stop: 'stopped', delete: 'deleted' };

export function buildStatus({ job, transition }: Build): string {
  if (job === 'running') return UNDER_WAY[transition];
  return job === 'succeeded' ? DONE[transition] : job;
}

export class Workspace {
  readonly id = randomUUID();
  readonly createdAt: string;
  /** Newest first. */
  readonly builds: Build[] = [];
  latest: Build;
  task?: Task;
  padding = 0;
  private cancelStep?: () => void;

  constructor(
    private readonly deployment: Deployment,
    readonly name: string,
    readonly owner: User,
    blueprint: Blueprint,
  ) {
    this.createdAt = deployment.clock.now();
    this.latest = this.record('start', blueprint);
  }

  get status(): string {
    return buildStatus(this.latest);
  }
  get deleted(): boolean {
    return this.status === 'deleted';
  }
  get ready(): boolean {
    return this.latest.agent?.status === 'connected' && this.latest.agent.lifecycle === 'ready';
  }

  build(transition: Transition, blueprint: Blueprint = this.latest): Build {
    if (this.deleted && transition !== 'delete')
      throw new Refusal(409, `Cannot ${transition} a deleted workspace!`);
    if (!this.latest.completedAt) {
      const message = 'A workspace build is already active.';
      throw new Refusal(409, message, { detail: message });
    }
    this.cancelStep?.();
    this.task?.halt();
    this.latest = this.record(transition, blueprint);
    this.provision();
    return this.latest;
  }

  /** Takes the latest build through its stages. */
  provision(): void {
    const build = this.latest;
    this.step(0.2, () => {
      build.job = 'running';
      this.step(0.5, () => {
        Object.assign(build, this.deployment.buildFailure(this));
        this.finish(build.error ? 'failed' : 'succeeded');
        const { agent } = build;
        if (!agent) return;
        this.step(0.15, () => {
          Object.assign(agent, { status: 'connected', lifecycle: 'starting' });
          this.step(0.15, () => {
            agent.lifecycle = 'ready';
            this.task?.boot();
          });
        });
      });
    });
  }

  finish(job: 'succeeded' | 'failed' | 'canceled'): void {
    this.cancelStep?.();
    const build = this.latest;
    build.job = job;
    build.completedAt = this.deployment.clock.now();
    if (this.status === 'running')
      build.agent = { id: randomUUID(), appId: randomUUID(), status: 'connecting', lifecycle: 'created' };
  }

  private step(share: number, action: () => void): void {
    this.cancelStep = this.deployment.clock.after(this.deployment.settings.buildMs * share, action);
  }

  private record(transition: Transition, { version, preset, parameters }: Blueprint): Build {
    const build: Build = {
      id: randomUUID(),
      workspace: this,
      number: this.builds.length + 1,
      transition,
      version,
      preset,
      parameters,
      createdAt: this.deployment.clock.now(),
      job: 'pending',
    };
    this.builds.unshift(build);
    return build;
  }
}
