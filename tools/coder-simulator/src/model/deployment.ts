import { randomUUID } from 'node:crypto';
import { GENERATIONS, type Generation } from '../generations.js';
import { Refusal } from '../refusal.js';
import {
  DEFAULT_TEMPLATES,
  makeTemplate,
  parameterProblem,
  PROMPT_PARAMETER,
  type Organization,
  type Template,
  type TemplateSeed,
  type User,
  type Version,
} from './catalog.js';
import type { Chat } from './chat.js';
import { Clock } from './clock.js';
import { Task } from './task.js';
import { Workspace, type Blueprint, type Build } from './workspace.js';

export interface Settings {
  generation: Generation;
  /** From a start request to a ready agent. With `Infinity`, builds move only on `settle()`. */
  buildMs: number;
  /** The length of a turn. With `Infinity`, turns end only on `settle()`. */
  answerMs: number;
  latencyMs: number;
  /** Requests a minute for each path. */
  rateLimit: number;
  /** Chats that run at once; the others wait. */
  chatCapacity: number;
  /** Credits, one for each running workspace. Without it the deployment has no quota licence. */
  quota?: number;
  answer: (prompt: string) => string;
}

/** A failure to come, for one workspace or for whichever is next. */
export interface Mishap {
  name?: string;
  message: string;
}

function take(mishaps: Mishap[], workspace?: Workspace): string | undefined {
  const index = mishaps.findIndex(({ name }) => name === undefined || name === workspace?.name);
  return index < 0 ? undefined : mishaps.splice(index, 1)[0]?.message;
}

const organization = (name: string, display_name: string, is_default: boolean): Organization => ({
  id: randomUUID(),
  name,
  display_name,
  is_default,
});

/** Everything that the simulated Coder knows. */
export class Deployment {
  readonly id = randomUUID();
  readonly modelId = randomUUID();
  readonly clock = new Clock();
  readonly createdAt = this.clock.now();
  readonly me: User = { id: randomUUID(), username: 'dev' };
  readonly users = [this.me, { id: randomUUID(), username: 'other' }];
  readonly defaultOrganization = organization('coder', 'Coder', true);
  // The default comes last, to catch a client that takes the first.
  readonly organizations = [organization('research', 'Research', false), this.defaultOrganization];
  readonly templates: Template[] = [];
  readonly workspaces = new Map<string, Workspace>();
  readonly chats = new Map<string, Chat>();
  readonly buildMishaps: Mishap[] = [];
  readonly modelMishaps: Mishap[] = [];
  readonly awaitingCapacity = new Map<Chat, () => void>();
  lastMessageId = 0;
  private readonly runningChats = new Set<Chat>();

  constructor(readonly settings: Settings) {
    for (const seed of DEFAULT_TEMPLATES) this.addTemplate(seed);
  }

  get offers(): { version: string; chats: string[]; tasks: string[] } {
    return GENERATIONS[this.settings.generation];
  }
  get tasksAreWorkspaces(): boolean {
    return this.settings.generation === 'tasks-2.27';
  }
  get liveWorkspaces(): Workspace[] {
    return [...this.workspaces.values()].filter((workspace) => !workspace.deleted);
  }
  get builds(): Build[] {
    return [...this.workspaces.values()].flatMap((workspace) => workspace.builds);
  }
  get versions(): Version[] {
    return this.templates.flatMap((template) => [template.active, template.previous]);
  }

  addTemplate(seed: TemplateSeed): Template {
    const template = makeTemplate(
      seed,
      this.organizations.find(({ name }) => name === seed.organization) ?? this.defaultOrganization,
    );
    this.templates.push(template);
    return template;
  }

  workspaceNamed(name: string, owner = this.me): Workspace | undefined {
    const wanted = name.toLowerCase();
    for (const workspace of this.workspaces.values()) {
      if (workspace.owner === owner && workspace.name.toLowerCase() === wanted && !workspace.deleted)
        return workspace;
    }
    return undefined;
  }

  addWorkspace(name: string, owner: User, blueprint: Blueprint): Workspace {
    if (this.workspaceNamed(name, owner)) {
      throw new Refusal(409, `Workspace "${name}" already exists.`, {
        validations: [{ field: 'name', detail: 'This value is already in use and should be unique.' }],
      });
    }
    const workspace = new Workspace(this, name, owner, blueprint);
    this.workspaces.set(workspace.id, workspace);
    return workspace;
  }

  createWorkspace(name: string, owner: User, blueprint: Blueprint): Workspace {
    const parameters = { ...blueprint.parameters, ...blueprint.preset?.parameters };
    const validations = blueprint.version.template.parameters.flatMap((parameter) => {
      const detail = parameterProblem(parameter, parameters[parameter.name] ?? parameter.default);
      return detail ? [{ field: parameter.name, detail }] : [];
    });
    if (validations.length > 0) throw new Refusal(400, 'Unable to validate parameters', { validations });
    const workspace = this.addWorkspace(name, owner, { ...blueprint, parameters });
    const prompt = parameters[PROMPT_PARAMETER];
    if (this.tasksAreWorkspaces && prompt && blueprint.version.template.runsTasks)
      workspace.task = new Task(this, workspace, prompt);
    workspace.provision();
    return workspace;
  }

  creditsConsumed(owner: User, organization: Organization): number {
    return this.liveWorkspaces.filter(
      (workspace) =>
        workspace.owner === owner &&
        workspace.status === 'running' &&
        workspace.latest.version.template.organization === organization,
    ).length;
  }

  buildFailure(workspace: Workspace): Pick<Build, 'error' | 'errorCode'> {
    const { quota } = this.settings;
    const { transition, version } = workspace.latest;
    if (
      quota !== undefined &&
      transition === 'start' &&
      this.creditsConsumed(workspace.owner, version.template.organization) >= quota
    ) {
      // Servers from before Chats give no code.
      return {
        error: 'insufficient quota',
        errorCode: this.offers.chats.length > 0 ? 'INSUFFICIENT_QUOTA' : undefined,
      };
    }
    return { error: take(this.buildMishaps, workspace) };
  }

  modelFailure(workspace?: Workspace): string | undefined {
    return take(this.modelMishaps, workspace);
  }

  whenCapacityAllows(chat: Chat, run: () => void): void {
    this.awaitingCapacity.set(chat, run);
    this.admit();
  }

  releaseCapacity(chat: Chat): void {
    this.runningChats.delete(chat);
    this.awaitingCapacity.delete(chat);
    this.admit();
  }

  private admit(): void {
    for (const [chat, run] of this.awaitingCapacity) {
      if (this.runningChats.size >= this.settings.chatCapacity) return;
      if (chat.status !== 'running') continue;
      this.awaitingCapacity.delete(chat);
      this.runningChats.add(chat);
      run();
    }
  }
}
