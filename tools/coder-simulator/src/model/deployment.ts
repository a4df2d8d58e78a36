import { randomUUID } from 'node:crypto';
import { GENERATIONS, hasBehaviour, type Behaviour, type Offers } from '../generations.js';
import { Refusal } from '../refusal.js';
import type { Settings } from '../settings.js';
import {
  DEFAULT_TEMPLATES,
  guessPreset,
  makeTemplate,
  parameterProblem,
  PROMPT_PARAMETER,
  type Organization,
  type Template,
  type TemplateSeed,
  type User,
  type Version,
} from './catalog.js';
import type { Chat, TurnFailure } from './chat.js';
import { Clock } from './clock.js';
import type { ScriptFailure } from './machine.js';
import { Mishaps } from './mishaps.js';
import { Task } from './task.js';
import { Workspace, type Blueprint, type Build } from './workspace.js';

const organization = (name: string, display_name: string, is_default: boolean): Organization => ({
  id: randomUUID(),
  name,
  display_name,
  is_default,
});

/** Everything that the simulated Coder knows. */
export class Deployment {
  readonly id = randomUUID();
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
  readonly buildMishaps = new Mishaps<string>();
  readonly scriptMishaps = new Mishaps<ScriptFailure>();
  readonly modelMishaps = new Mishaps<TurnFailure>();
  readonly watchers = new Set<(kind: string, chat: Chat) => void>();
  readonly awaitingCapacity = new Map<Chat, () => void>();
  lastMessageId = 0;
  private readonly runningChats = new Set<Chat>();

  constructor(readonly settings: Settings) {
    for (const seed of DEFAULT_TEMPLATES) this.addTemplate(seed);
  }

  get offers(): Offers {
    const offers = GENERATIONS[this.settings.generation];
    return this.settings.tasksEnabled || !this.has('optionalTasks') ? offers : { ...offers, tasks: [] };
  }
  get tasksAreWorkspaces(): boolean {
    return !this.has('tasksApartFromWorkspaces');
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

  has(behaviour: Behaviour): boolean {
    return hasBehaviour(this.settings.generation, behaviour);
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
    const { externalAuth } = blueprint.version.template;
    if (externalAuth && !this.settings.linkedAccounts.includes(externalAuth))
      throw new Refusal(
        403,
        'External authentication is required to create a workspace with this template.',
        {
          validations: [{ field: 'external_auth', detail: externalAuth }],
        },
      );
    this.requireStartable(blueprint.version);
    const parameters = { ...blueprint.parameters, ...blueprint.preset?.parameters };
    const validations = blueprint.version.template.parameters.flatMap((parameter) => {
      const detail = parameterProblem(parameter, parameters[parameter.name] ?? parameter.default);
      return detail ? [{ field: parameter.name, detail }] : [];
    });
    if (validations.length > 0) throw new Refusal(400, 'Unable to validate parameters', { validations });
    const preset = blueprint.preset ?? guessPreset(blueprint.version, parameters);
    const workspace = this.addWorkspace(name, owner, { ...blueprint, preset, parameters });
    const prompt = parameters[PROMPT_PARAMETER];
    if (this.tasksAreWorkspaces && prompt && blueprint.version.template.runsTasks)
      workspace.task = new Task(this, workspace, prompt);
    workspace.provision();
    return workspace;
  }

  /** Only those who may edit a template can get past its demand for the active version. */
  requireStartable(version: Version): void {
    const { requireActiveVersion, active } = version.template;
    if (requireActiveVersion && version !== active && this.settings.role !== 'owner')
      throw new Refusal(403, 'insert workspace build', { detail: 'unauthorized: rbac: forbidden' });
  }

  workspaceChanged(workspace: Workspace): void {
    for (const chat of this.chats.values())
      if (chat.workspace === workspace) chat.turn?.workspaceChanged(workspace);
  }

  publish(kind: string, chat: Chat): void {
    for (const watcher of this.watchers) watcher(kind, chat);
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
      return {
        error: 'insufficient quota',
        errorCode: this.has('quotaErrorCode') ? 'INSUFFICIENT_QUOTA' : undefined,
      };
    }
    return { error: this.buildMishaps.take(workspace) };
  }

  turnFailure(workspace?: Workspace): TurnFailure | undefined {
    return this.settings.usageLimit && this.has('gatewayAccounting')
      ? { message: 'The AI budget is used up.', kind: 'usage_limit', retryable: false }
      : this.modelMishaps.take(workspace);
  }

  whenCapacityAllows(chat: Chat, run: () => void): void {
    if (chat.parent) return run();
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
