import { pullRequestUrl, repository, type Changes, type Repository } from './model/changes.js';
import { Chat, type TurnFailure } from './model/chat.js';
import type { Deployment } from './model/deployment.js';
import type { MachineSeed, ScriptFailure } from './model/machine.js';
import { askQuestion, proposePlan, type Question } from './model/planning.js';
import { Task } from './model/task.js';
import type { Workspace } from './model/workspace.js';
import { workspaceJson } from './routes/workspace-json.js';

/** The label by which coder-fleet-mcp knows the chats that it created. */
const AGENT_LABEL = 'quarterdeck.agent';
const MODEL_ERROR = 'The model provider rejected the request.';

export interface WorkspaceSeed {
  name: string;
  owner?: 'dev' | 'other';
  template?: string;
  preset?: string;
  /** Puts it on the template's previous version. */
  outdated?: boolean;
  automaticUpdates?: boolean;
  /**
   * `busy`, `starting` and `requires_action` last until a client ends them.
   * `failed` is a failed build, `error` a model error.
   */
  state?: 'idle' | 'busy' | 'requires_action' | 'starting' | 'stopped' | 'failed' | 'error' | 'disconnected';
  /** How the main machine's startup scripts ended, if not well. */
  scripts?: ScriptFailure;
  sideMachines?: MachineSeed[];
  /** One clean repository unless given. */
  workingTree?: Partial<Repository>[];
  /** Dates its builds, messages and reports back. */
  minutesAgo?: number;
  /** Pads the JSON of a running workspace to this size. */
  bytes?: number;
}

export interface AgentSeed extends WorkspaceSeed {
  /** A chat where the generation has them, unless given. */
  kind?: 'chat' | 'task';
  prompt?: string;
  answer?: string;
  /** Finished turns in its history. */
  turns?: number;
  changes?: Changes;
  /** Of the state `error`. A task takes only the message. */
  error?: Partial<TurnFailure>;
  // The rest is for chats only.
  labels?: Record<string, string>;
  /** The workspace's owner unless given. */
  chatOwner?: 'dev' | 'other';
  shared?: boolean;
  unread?: boolean;
  turnLabel?: string;
  summary?: string;
  costMicros?: number;
  unpricedRequests?: number;
  /** Either puts it in plan mode, and ends its last turn. */
  question?: Question;
  plan?: string;
  subAgents?: { state?: 'busy' | 'idle' | 'error'; prompt?: string; answer?: string }[];
}

export interface SeededAgent {
  workspace: Workspace;
  chat?: Chat;
  task?: Task;
}

function named<T>(rows: T[], name: string, nameOf: (row: T) => string): T {
  const row = rows.find((row) => nameOf(row) === name);
  if (!row) throw new Error(`Cannot seed with "${name}". Choose from: ${rows.map(nameOf).join(', ')}.`);
  return row;
}

export function seedWorkspace(deployment: Deployment, seed: WorkspaceSeed): Workspace {
  return deployment.clock.backdated(seed.minutesAgo ?? 0, () => addWorkspace(deployment, seed));
}

function addWorkspace(
  deployment: Deployment,
  seed: WorkspaceSeed,
  populate?: (workspace: Workspace) => void,
): Workspace {
  const template = named(deployment.templates, seed.template ?? 'web-app', ({ name }) => name);
  const version = seed.outdated ? template.previous : template.active;
  const preset = seed.preset ? named(version.presets, seed.preset, ({ name }) => name) : version.presets[0];
  const owner = named(deployment.users, seed.owner ?? 'dev', ({ username }) => username);
  const workspace = deployment.addWorkspace(seed.name, owner, {
    version,
    preset,
    parameters: { ...preset?.parameters },
  });
  workspace.automaticUpdates = seed.automaticUpdates ?? false;
  workspace.sideMachines = seed.sideMachines ?? [];
  if (seed.workingTree) workspace.repositories = seed.workingTree.map(repository);
  if (seed.state === 'failed') workspace.latest.error = 'terraform apply: exit status 1';
  workspace.finish(seed.state === 'failed' ? 'failed' : 'succeeded');
  workspace.endStartup({
    status: seed.state === 'disconnected' ? 'disconnected' : 'connected',
    lifecycle: seed.state === 'starting' ? 'starting' : seed.scripts,
  });
  populate?.(workspace);
  if (seed.state === 'stopped') {
    workspace.build('stop', workspace.latest);
    workspace.finish('succeeded');
  }
  if (seed.bytes)
    workspace.padding = Math.max(0, seed.bytes - Buffer.byteLength(JSON.stringify(workspaceJson(workspace))));
  return workspace;
}

function historyOf({ settings }: Deployment, seed: AgentSeed) {
  const { state = 'idle', prompt = `Work on ${seed.name}`, answer = settings.answer(prompt) } = seed;
  const isOpen = ['busy', 'error', 'requires_action'].includes(state) || Boolean(seed.question ?? seed.plan);
  return { state, prompt, answer, isOpen, turns: seed.turns ?? (isOpen ? 0 : 1) };
}

function addChat(deployment: Deployment, workspace: Workspace, seed: AgentSeed): Chat {
  const { state, prompt, answer, isOpen, turns } = historyOf(deployment, seed);
  const owner = deployment.users.find(({ username }) => username === seed.chatOwner) ?? workspace.owner;
  const chat = new Chat(deployment, owner, workspace.latest.version.template.organization, workspace);
  chat.labels = { ...(seed.labels ?? { [AGENT_LABEL]: seed.name.toLowerCase() }) };
  chat.changes = seed.changes;
  chat.model = deployment.settings.models.find(({ isDefault }) => isDefault);
  chat.planMode = Boolean(seed.question ?? seed.plan);
  for (let turn = 0; turn < turns; turn++) {
    chat.begin(prompt);
    chat.answer(answer);
  }
  if (isOpen) chat.begin(prompt);
  if (state === 'error') chat.fail({ message: MODEL_ERROR, ...seed.error });
  else if (state === 'requires_action') chat.requireAction();
  else if (seed.question) askQuestion(chat, seed.question);
  else if (seed.plan) proposePlan(chat, seed.plan);
  for (const { state = 'busy', prompt = 'Help with a part', answer = 'Helped.' } of seed.subAgents ?? []) {
    const child = chat.spawn(prompt, { hold: true });
    if (state === 'idle') child.answer(answer);
    if (state === 'error') child.fail(MODEL_ERROR);
  }
  for (const key of ['shared', 'unread', 'turnLabel', 'summary', 'costMicros', 'unpricedRequests'] as const)
    if (seed[key] !== undefined) Object.assign(chat, { [key]: seed[key] });
  return chat;
}

function addTask(deployment: Deployment, workspace: Workspace, seed: AgentSeed): void {
  const { state, prompt, answer, isOpen, turns } = historyOf(deployment, seed);
  const task = new Task(deployment, workspace, prompt);
  task.pullRequestUrl = pullRequestUrl(seed.changes) ?? '';
  if (state === 'failed' || state === 'starting') return;
  for (let turn = 0; turn < turns; turn++) {
    task.begin(prompt);
    task.end('idle', answer);
  }
  if (isOpen) task.begin(prompt);
  if (state === 'error') task.end('failure', seed.error?.message ?? MODEL_ERROR);
}

export function seedAgent(deployment: Deployment, seed: AgentSeed): SeededAgent {
  const { offers, settings, clock } = deployment;
  const { kind = offers.chats.length > 0 ? 'chat' : 'task', minutesAgo = 0 } = seed;
  if (offers[`${kind}s`].length === 0)
    throw new Error(`The generation "${settings.generation}" has no ${kind}s.`);
  let chat: Chat | undefined;
  const populate = (workspace: Workspace) => {
    if (kind === 'chat') chat = addChat(deployment, workspace, seed);
    else addTask(deployment, workspace, seed);
  };
  const workspace = clock.backdated(minutesAgo, () => addWorkspace(deployment, seed, populate));
  return { workspace, chat, task: workspace.task };
}

/** Seeds named PREFIX-1 to PREFIX-count, unless `each` names them. */
export function numbered<T>(
  prefix: string,
  count: number,
  each: T | ((index: number) => T),
): (T & { name: string })[] {
  return Array.from({ length: count }, (_, index) => ({
    name: `${prefix}-${index + 1}`,
    ...(each instanceof Function ? each(index) : each),
  }));
}
