import { randomUUID } from 'node:crypto';
import { Refusal } from '../refusal.js';
import { guessPreset, type Preset, type User, type Version } from './catalog.js';
import { repository } from './changes.js';
import type { Deployment } from './deployment.js';
import { endStartup, isUsable, MAIN_MACHINE, newMachine, type Machine, type MachineSeed } from './machine.js';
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
  reason: string;
  createdAt: string;
  completedAt?: string;
  job: 'pending' | 'running' | 'succeeded' | 'failed' | 'canceled';
  error?: string;
  errorCode?: string;
  /** The main machine, which exists once a start build has succeeded. */
  agent?: Machine;
  /** All of them, the main one first. */
  machines: Machine[];
  /** Runs when the build has succeeded. */
  followUp?: () => void;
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
  automaticUpdates = false;
  sideMachines: MachineSeed[] = [];
  /** They lie on its disk, so they outlast a restart. */
  repositories = [repository()];
  private cancelStep?: () => void;

  constructor(
    readonly deployment: Deployment,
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
    return isUsable(this.latest.agent);
  }
  get chatMachine(): Machine | undefined {
    const { machines } = this.latest;
    return machines.find(({ name }) => name.toLowerCase().endsWith('-coderd-chat')) ?? machines[0];
  }
  /** The version that Coder's own tools start. The builds route leaves that choice to its caller. */
  get versionToStart(): Version {
    const { version } = this.latest;
    return this.automaticUpdates || version.template.requireActiveVersion ? version.template.active : version;
  }

  /** A build inherits the version and the values of the last one, but not its preset. */
  nextBlueprint({ version = this.latest.version, preset, parameters }: Partial<Blueprint> = {}): Blueprint {
    const values = { ...this.latest.parameters, ...parameters, ...preset?.parameters };
    return { version, preset: preset ?? guessPreset(version, values), parameters: values };
  }

  /** Stops it at once, with the reason that Coder's scheduler gives. */
  autostop(): void {
    this.build('stop').reason =
      this.task && this.deployment.has('taskPausing') ? 'task_auto_pause' : 'autostop';
    this.finish('succeeded');
  }

  build(transition: Transition, blueprint: Blueprint = this.nextBlueprint()): Build {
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
        if (!build.agent) return;
        this.step(0.15, () => {
          for (const machine of build.machines)
            Object.assign(machine, { status: 'connected', lifecycle: 'starting' });
          this.step(0.15, () => {
            this.endStartup({ lifecycle: this.deployment.scriptMishaps.take(this) });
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
    if (this.status === 'running') {
      build.agent = newMachine(MAIN_MACHINE);
      build.machines = [build.agent, ...this.sideMachines.map(({ name }) => newMachine(name))];
    }
    if (job === 'succeeded') build.followUp?.();
    this.deployment.workspaceChanged(this);
  }

  /** Puts the main machine in this state, and each of the others in its own. */
  endStartup(main: Omit<MachineSeed, 'name'> = {}): void {
    const seeds = [main, ...this.sideMachines];
    for (const [index, machine] of this.latest.machines.entries())
      endStartup(machine, seeds[index] ?? {}, this.deployment.clock.now());
    this.deployment.workspaceChanged(this);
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
      reason: 'initiator',
      machines: [],
    };
    this.builds.unshift(build);
    return build;
  }
}
