import { AppError, clip, isAppError, unknownName } from '@quarterdeck/base';
import { type Agent, matchesName, type Status } from '../agent.js';
import { type AgentRepository, agentsAmong, type Lookup } from '../repositories/agent-repository.js';
import type { AgentRecord } from '../repositories/conversation.js';
import { isNamed, type ProjectRepository } from '../repositories/project-repository.js';
import { troubleOf } from './attention.js';
import type { ProgressCheck } from './progress.js';
import { statusOf, statusSince } from './status.js';

/** From this many names on, one listing is cheaper than reading each. */
const WORTH_A_LISTING = 6;

export const byName = new Intl.Collator('en', { numeric: true });

export function toAgent(record: AgentRecord, role: string | undefined): Agent {
  const { workspace, conversation } = record;
  const { pullRequest } = conversation;
  return {
    name: workspace.name,
    ...statusOf(record),
    status_since: record.stuckSince ?? statusSince(record) ?? null,
    project: workspace.template_display_name ?? workspace.template_name ?? null,
    role: role ?? null,
    last_task: conversation.lastReport ? clip(conversation.lastReport, 500) : null,
    created_at: workspace.created_at ?? null,
    pull_request_url: pullRequest?.url ?? undefined,
    pull_request_state: pullRequest?.state ?? undefined,
    review: pullRequest?.review ?? undefined,
    attention: troubleOf(record),
    updated_at: workspace.updated_at ?? null,
    workspace_id: workspace.id,
    kind: conversation.kind,
    conversation_id: conversation.id,
    delete_needs_force: !conversation.ownsWorkspace,
  };
}

export interface Filters {
  status?: Status;
  project?: string;
  pattern?: string;
}

export interface Described {
  record: AgentRecord;
  agent: Agent;
}

/** The names that match, sorted. */
export function namesMatching(pattern: string, fleet: AgentRecord[]): string[] {
  const names = fleet.map(({ workspace }) => workspace.name).filter((name) => matchesName(name, pattern));
  if (names.length > 0) return names.sort(byName.compare);
  throw new AppError('not_found', `No agent's name matches "${pattern}".`, {
    hint: '* stands for any text and ? for one character. Call list_agents for the names.',
  });
}

/** Finds and describes agents. */
export class Directory {
  constructor(
    private readonly agents: Pick<AgentRepository, 'list' | 'find' | 'lookUpAll'>,
    private readonly projects: Pick<ProjectRepository, 'get' | 'roleNames'>,
    private readonly progress: Pick<ProgressCheck, 'mark'>,
  ) {}

  /** The directory for a call about these names. For many, it answers from one listing. */
  async readFor(names: readonly string[], signal: AbortSignal): Promise<Directory> {
    return names.length < WORTH_A_LISTING ? this : this.answeringFrom(await this.agents.lookUpAll(signal));
  }

  /** The agents that match now, and the directory for a call about them. */
  async matching(pattern: string, signal: AbortSignal): Promise<{ names: string[]; directory: Directory }> {
    const all = await this.agents.lookUpAll(signal);
    return { names: namesMatching(pattern, agentsAmong(all)), directory: this.answeringFrom(all) };
  }

  private answeringFrom(all: Lookup[]): Directory {
    const named = new Map(all.map((lookup) => [lookup.workspace?.name.toLowerCase(), lookup]));
    return new Directory(
      {
        list: () => Promise.resolve(agentsAmong(all)),
        find: (name) => Promise.resolve(named.get(name.toLowerCase()) ?? {}),
        lookUpAll: () => Promise.resolve(all),
      },
      this.projects,
      this.progress,
    );
  }

  /** Sorted by name. `others` are the workspaces that have no chat or task. */
  async list(
    { status, project, pattern }: Filters,
    signal: AbortSignal,
  ): Promise<{ agents: Described[]; others: string[] }> {
    let lookups = await this.agents.lookUpAll(signal);
    if (project !== undefined) lookups = await this.inProject(lookups, project, signal);
    if (pattern !== undefined)
      lookups = lookups.filter(({ workspace }) => workspace && matchesName(workspace.name, pattern));
    const records = agentsAmong(lookups).filter((record) => !status || statusOf(record).status === status);
    const others = lookups.flatMap(({ workspace, conversation }) =>
      workspace && !conversation ? workspace.name : [],
    );
    return {
      agents: (await this.describe(records, signal)).sort((a, b) =>
        byName.compare(a.agent.name, b.agent.name),
      ),
      others: status ? [] : others.sort(byName.compare),
    };
  }

  /** Every agent, with `stuckSince` where it applies. */
  async all(signal: AbortSignal): Promise<AgentRecord[]> {
    return this.progress.mark(await this.agents.list(signal), signal);
  }

  async describeOne(record: AgentRecord, signal: AbortSignal): Promise<Agent> {
    return (await this.describe([record], signal))[0]!.agent;
  }

  find(name: string, signal: AbortSignal): Promise<Lookup> {
    return this.agents.find(name, signal);
  }

  async require(name: string, signal: AbortSignal): Promise<AgentRecord> {
    const { workspace, conversation } = await this.agents.find(name, signal);
    if (workspace && conversation) return { workspace, conversation };
    throw await this.notFound(name, { workspace }, signal);
  }

  async notFound(name: string, { workspace }: Lookup, signal: AbortSignal): Promise<AppError> {
    if (workspace) {
      return new AppError(
        'not_found',
        `The workspace "${workspace.name}" is no agent: it has no chat or task.`,
        {
          hint: 'It is left alone. If its creation failed halfway, call create_agent_task with adopt: true, or delete_agent with force: true.',
        },
      );
    }
    // The suggestions are a courtesy; failing to get them must not hide the answer.
    const all = await this.agents.list(signal).catch((error: unknown) => {
      if (isAppError(error)) return [];
      throw error;
    });
    return unknownName(
      'agent',
      name,
      all.map((record) => record.workspace.name),
      'Call list_agents for all of them.',
    );
  }

  private async describe(records: AgentRecord[], signal: AbortSignal): Promise<Described[]> {
    // A preset belongs to the version that was built, which need not be the template's active one.
    const versions = records.flatMap(({ workspace: { latest_build: build } }) =>
      build.template_version_preset_id ? (build.template_version_id ?? []) : [],
    );
    const roles = await this.projects.roleNames(versions, signal);
    return (await this.progress.mark(records, signal)).map((record) => ({
      record,
      agent: toAgent(record, roles.get(record.workspace.latest_build.template_version_preset_id ?? '')),
    }));
  }

  private async inProject(lookups: Lookup[], project: string, signal: AbortSignal): Promise<Lookup[]> {
    const named = lookups.filter(({ workspace }) =>
      isNamed(project, workspace?.template_name, workspace?.template_display_name),
    );
    if (named.length > 0) return named;
    // Tells a project without agents from a misspelt one.
    const { id } = await this.projects.get(project, signal);
    return lookups.filter(({ workspace }) => workspace?.template_id === id);
  }
}
