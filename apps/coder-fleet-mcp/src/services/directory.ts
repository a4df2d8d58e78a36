import { clip, isToolError, ToolError, unknownName } from '@quarterdeck/mcp-core';
import type { Agent, Status } from '../agent.js';
import type { AgentRepository, Lookup } from '../repositories/agent-repository.js';
import type { AgentRecord } from '../repositories/conversation.js';
import type { ProjectRepository } from '../repositories/project-repository.js';
import { isNamed } from '../repositories/project-repository.js';
import { statusOf } from './status.js';

const byName = new Intl.Collator('en', { numeric: true });

export function toAgent(record: AgentRecord, role: string | undefined): Agent {
  const { workspace, conversation } = record;
  return {
    name: workspace.name,
    ...statusOf(record),
    project: workspace.template_display_name ?? workspace.template_name ?? null,
    role: role ?? null,
    last_task: conversation.lastReport ? clip(conversation.lastReport, 500) : null,
    created_at: workspace.created_at ?? null,
    ...(conversation.pullRequest && { pull_request: conversation.pullRequest }),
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
    private readonly agents: Pick<AgentRepository, 'list' | 'find'>,
    private readonly projects: Pick<ProjectRepository, 'get' | 'roleNames'>,
  ) {}

  /** Sorted by name. */
  async list(
    { status, project }: { status?: Status; project?: string },
    signal: AbortSignal,
  ): Promise<Agent[]> {
    let records = await this.agents.list(signal);
    if (project !== undefined) records = await this.inProject(records, project, signal);
    if (status !== undefined) records = records.filter((record) => statusOf(record).status === status);
    return (await this.describe(records, signal)).sort((a, b) => byName.compare(a.name, b.name));
  }

  async details(name: string, signal: AbortSignal): Promise<Agent> {
    const [agent] = await this.describe([await this.require(name, signal)], signal);
    return agent!;
  }

  async require(name: string, signal: AbortSignal): Promise<AgentRecord> {
    const { workspace, conversation } = await this.agents.find(name, signal);
    if (workspace && conversation) return { workspace, conversation };
    throw await this.notFound(name, { workspace }, signal);
  }

  async notFound(name: string, { workspace }: Lookup, signal: AbortSignal): Promise<ToolError> {
    if (workspace) {
      return new ToolError(
        'not_found',
        `The workspace "${workspace.name}" is no agent: it has no chat or task.`,
        {
          hint: 'It is left alone. If its creation failed halfway, call create_agent_task with adopt: true.',
        },
      );
    }
    // The suggestions are a courtesy; failing to get them must not hide the answer.
    const all = await this.agents.list(signal).catch((error: unknown) => {
      if (isToolError(error)) return [];
      throw error;
    });
    return unknownName(
      'agent',
      name,
      all.map((record) => record.workspace.name),
      'Call list_agents for all of them.',
    );
  }

  async describe(records: AgentRecord[], signal: AbortSignal): Promise<Agent[]> {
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
