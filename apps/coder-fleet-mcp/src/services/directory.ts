import { AppError, clip, isAppError, unknownName } from '@quarterdeck/base';
import { type Agent, matchesName, type Status } from '../agent.js';
import { type AgentRepository, agentsAmong, type Lookup } from '../repositories/agent-repository.js';
import type { AgentRecord } from '../repositories/conversation.js';
import { isNamed, type ProjectRepository } from '../repositories/project-repository.js';
import { attentionOf, statusOf } from './status.js';

/** From this many names on, one listing is cheaper than reading each. */
const WORTH_A_LISTING = 6;

export const byName = new Intl.Collator('en', { numeric: true });

export function toAgent(record: AgentRecord, role: string | undefined): Agent {
  const { workspace, conversation } = record;
  const { pullRequest } = conversation;
  return {
    name: workspace.name,
    ...statusOf(record),
    project: workspace.template_display_name ?? workspace.template_name ?? null,
    role: role ?? null,
    last_task: conversation.lastReport ? clip(conversation.lastReport, 500) : null,
    created_at: workspace.created_at ?? null,
    pull_request_url: pullRequest?.url ?? undefined,
    pull_request_state: pullRequest?.state ?? undefined,
    review: pullRequest?.review ?? undefined,
    attention: attentionOf(record),
    updated_at: workspace.updated_at ?? null,
    workspace_id: workspace.id,
    kind: conversation.kind,
    conversation_id: conversation.id,
    delete_needs_force: !conversation.ownsWorkspace,
  };
}

/** Finds and describes agents. */
export class Directory {
  constructor(
    private readonly agents: Pick<AgentRepository, 'list' | 'find' | 'lookUpAll'>,
    private readonly projects: Pick<ProjectRepository, 'get' | 'roleNames'>,
  ) {}

  /** The directory for a call about these names. For many, it answers from one listing. */
  async readFor(names: readonly string[], signal: AbortSignal): Promise<Directory> {
    if (names.length < WORTH_A_LISTING) return this;
    const all = await this.agents.lookUpAll(signal);
    const named = new Map(all.map((lookup) => [lookup.workspace?.name.toLowerCase(), lookup]));
    return new Directory(
      {
        list: () => Promise.resolve(agentsAmong(all)),
        find: (name) => Promise.resolve(named.get(name.toLowerCase()) ?? {}),
        lookUpAll: () => Promise.resolve(all),
      },
      this.projects,
    );
  }

  /** Sorted by name. */
  async list(
    { status, project, pattern }: { status?: Status; project?: string; pattern?: string },
    signal: AbortSignal,
  ): Promise<Agent[]> {
    let records = await this.agents.list(signal);
    if (project !== undefined) records = await this.inProject(records, project, signal);
    if (pattern !== undefined)
      records = records.filter(({ workspace }) => matchesName(workspace.name, pattern));
    if (status !== undefined) records = records.filter((record) => statusOf(record).status === status);
    return (await this.describe(records, signal)).sort((a, b) => byName.compare(a.name, b.name));
  }

  async describeOne(record: AgentRecord, signal: AbortSignal): Promise<Agent> {
    return (await this.describe([record], signal))[0]!;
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
          hint: 'It is left alone. If its creation failed halfway, call create_agent_task with adopt: true.',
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

  private async describe(records: AgentRecord[], signal: AbortSignal): Promise<Agent[]> {
    // A preset belongs to the version that was built, which need not be the template's active one.
    const versions = records.flatMap(({ workspace: { latest_build: build } }) =>
      build.template_version_preset_id ? (build.template_version_id ?? []) : [],
    );
    const roles = await this.projects.roleNames(versions, signal);
    return records.map((record) =>
      toAgent(record, roles.get(record.workspace.latest_build.template_version_preset_id ?? '')),
    );
  }

  private async inProject(
    records: AgentRecord[],
    project: string,
    signal: AbortSignal,
  ): Promise<AgentRecord[]> {
    const named = records.filter(({ workspace }) =>
      isNamed(project, workspace.template_name, workspace.template_display_name),
    );
    if (named.length > 0) return named;
    // Tells a project without agents from a misspelt one.
    const { id } = await this.projects.get(project, signal);
    return records.filter(({ workspace }) => workspace.template_id === id);
  }
}
