import { Chat, pullRequestUrl, type Changes } from './model/chat.js';
import type { Deployment } from './model/deployment.js';
import { Task } from './model/task.js';
import type { Workspace } from './model/workspace.js';
import { workspaceJson } from './routes/workspace-json.js';

/** The label by which coder-fleet-mcp knows the chats that it created. */
const AGENT_LABEL = 'quarterdeck.agent';

export interface WorkspaceSeed {
  name: string;
  owner?: 'dev' | 'other';
  template?: string;
  preset?: string;
  /** Puts it on the template's previous version. */
  outdated?: boolean;
  /** `busy` and `starting` last until a client ends them. `failed` is a failed build, `error` a model error. */
  state?: 'idle' | 'busy' | 'starting' | 'stopped' | 'failed' | 'error' | 'disconnected';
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
  labels?: Record<string, string>;
  changes?: Changes;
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

export function seedWorkspace(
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
  if (seed.state === 'failed') workspace.latest.error = 'terraform apply: exit status 1';
  workspace.finish(seed.state === 'failed' ? 'failed' : 'succeeded');
  Object.assign(workspace.latest.agent ?? {}, {
    status: seed.state === 'disconnected' ? 'disconnected' : 'connected',
    lifecycle: seed.state === 'starting' ? 'starting' : 'ready',
  });
  populate?.(workspace);
  if (seed.state === 'stopped') {
    workspace.build('stop');
    workspace.finish('succeeded');
  }
  if (seed.bytes)
    workspace.padding = Math.max(0, seed.bytes - Buffer.byteLength(JSON.stringify(workspaceJson(workspace))));
  return workspace;
}

export function seedAgent(deployment: Deployment, seed: AgentSeed): SeededAgent {
  const { offers, settings } = deployment;
  const {
    kind = offers.chats.length > 0 ? 'chat' : 'task',
    state = 'idle',
    prompt = `Work on ${seed.name}`,
    answer = settings.answer(prompt),
  } = seed;
  if (offers[`${kind}s`].length === 0)
    throw new Error(`The generation "${settings.generation}" has no ${kind}s.`);
  const open = state === 'busy' || state === 'error';
  const turns = seed.turns ?? (open ? 0 : 1);
  const modelError = 'The model provider rejected the request.';
  let chat: Chat | undefined;

  const addChat = (workspace: Workspace) => {
    chat = new Chat(deployment, workspace.owner, workspace.latest.version.template.organization, workspace);
    chat.labels = { ...(seed.labels ?? { [AGENT_LABEL]: seed.name.toLowerCase() }) };
    chat.changes = seed.changes;
    deployment.chats.set(chat.id, chat);
    for (let turn = 0; turn < turns; turn++) {
      chat.begin(prompt);
      chat.answer(answer);
    }
    if (open) chat.begin(prompt);
    if (state === 'error') chat.fail(modelError);
  };
  const addTask = (workspace: Workspace) => {
    const task = new Task(deployment, workspace, prompt);
    task.pullRequestUrl = pullRequestUrl(seed.changes) ?? '';
    if (state === 'failed' || state === 'starting') return;
    for (let turn = 0; turn < turns; turn++) {
      task.begin(prompt);
      task.end('idle', answer);
    }
    if (open) task.begin(prompt);
    if (state === 'error') task.end('failure', modelError);
  };

  const workspace = seedWorkspace(deployment, seed, kind === 'chat' ? addChat : addTask);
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
