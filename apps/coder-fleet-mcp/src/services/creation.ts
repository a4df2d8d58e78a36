import { AppError } from '@quarterdeck/base';
import type { Workspace } from '@quarterdeck/coder-client';
import { isValidName } from '@quarterdeck/coder-client/rules';
import type { Agent } from '../agent.js';
import type { AgentCall } from '../bulk.js';
import type { AgentRepository } from '../repositories/agent-repository.js';
import { isNamed, type ProjectRepository } from '../repositories/project-repository.js';
import { toAgent } from './directory.js';
import { resolveParameters } from './parameters.js';
import type { QuotaTracker } from './quota.js';

export interface CreationRequest {
  name: string;
  project: string;
  task: string;
  role?: string;
  parameters?: Record<string, unknown>;
  adopt: boolean;
}

export interface Creation {
  agent: Agent;
  /** `existed` when `adopt` found nothing left to do, so that the task was not sent. */
  result: 'created' | 'adopted' | 'existed';
}

export class Creator {
  constructor(
    private readonly agents: Pick<AgentRepository, 'create' | 'kindOfNew'>,
    private readonly projects: Pick<ProjectRepository, 'get' | 'role' | 'roleNames' | 'parameters'>,
  ) {}

  /** Checks all that it can before it makes anything. */
  async create(
    request: CreationRequest,
    budget: Pick<QuotaTracker, 'spend'>,
    { directory, signal, uninterrupted }: AgentCall,
  ): Promise<Creation> {
    const { name, task } = request;
    if (!isValidName(name)) {
      throw new AppError('invalid_input', `Coder does not allow the name "${name}".`, {
        hint: 'Use up to 32 letters and digits, with single hyphens between them. "new" and "create" are reserved.',
      });
    }
    const [project, { workspace, conversation }] = await Promise.all([
      this.projects.get(request.project, signal),
      directory.find(name, signal),
    ]);
    if (workspace && !request.adopt) throw nameTaken(workspace, conversation !== undefined);
    const role = await this.projects.role(project, request.role, signal);
    if (!workspace) {
      const [declared, kind] = await Promise.all([
        this.projects.parameters(project, signal),
        this.agents.kindOfNew(signal),
      ]);
      const { parameters, isUsualSize } = resolveParameters(request.parameters ?? {}, {
        declared,
        role,
        kind,
      });
      const record = await budget.spend(project, isUsualSize, () =>
        uninterrupted((uncancellable) =>
          this.agents.create({ name, task, project, role, parameters }, undefined, uncancellable),
        ),
      );
      return { agent: toAgent(record, role?.name), result: 'created' };
    }

    // Adopting allows deletion without force, so it must be the workspace that this request would have made.
    if (workspace.template_id !== project.id)
      throw cannotAdopt(workspace, `its project is ${workspace.template_name ?? 'another'}`);
    const {
      transition,
      template_version_id: version,
      template_version_preset_id: preset,
    } = workspace.latest_build;
    if (transition === 'delete') throw cannotAdopt(workspace, 'its deletion has begun');
    const roleName =
      version && preset ? (await this.projects.roleNames([version], signal)).get(preset) : undefined;
    if (request.role !== undefined && !isNamed(request.role, roleName))
      throw cannotAdopt(workspace, `its role is ${roleName ?? 'not set'}`);

    if (conversation) return { agent: toAgent({ workspace, conversation }, roleName), result: 'existed' };
    const record = await uninterrupted((uncancellable) =>
      this.agents.create({ name, task, project, role }, workspace, uncancellable),
    );
    return { agent: toAgent(record, roleName), result: 'adopted' };
  }
}

function nameTaken({ name }: Workspace, isAgent: boolean): AppError {
  return new AppError('conflict', `${isAgent ? 'An agent' : 'A workspace'} named "${name}" exists already.`, {
    hint: isAgent
      ? 'Choose another name, or give it the task with send_agent_input.'
      : 'Choose another name. If it is left from a creation that failed halfway, call again with adopt: true.',
  });
}

function cannotAdopt({ name }: Workspace, reason: string): AppError {
  return new AppError('conflict', `The workspace "${name}" cannot be adopted: ${reason}.`, {
    hint: 'Choose another name, or give the project and role that it was created with.',
  });
}
