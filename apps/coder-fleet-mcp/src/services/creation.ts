import { AppError, Deadline } from '@quarterdeck/base';
import type { Workspace } from '@quarterdeck/coder-client';
import { isValidName } from '@quarterdeck/coder-client/rules';
import { jsonBytes } from '@quarterdeck/mcp-core';
import type { Agent, Steering } from '../agent.js';
import type { AgentCall } from '../bulk.js';
import type { AgentRepository } from '../repositories/agent-repository.js';
import type { AgentRecord, NewAgent } from '../repositories/conversation.js';
import { isNamed, type Project, type ProjectRepository } from '../repositories/project-repository.js';
import { toAgent } from './directory.js';
import type { Offers } from './offers.js';
import { resolveParameters } from './parameters.js';
import type { QuotaTracker } from './quota.js';
import { modelInPlaceOfDefault, turnOptions } from './steering.js';

/**
 * Coder takes 256 KiB for the whole request.
 * @limit An agent's first task. A larger one is refused before anything is made.
 */
const MAX_TASK_BYTES = 255 * 1024;
/** The share of a call's time that a chat waits for its workspace. The rest is for creating the chat. */
const READINESS_SHARE = 0.85;

export interface CreationRequest extends Steering {
  name: string;
  project: string;
  task: string;
  role?: string;
  parameters?: Record<string, unknown>;
  adopt: boolean;
  /** Whether a chat is created only once its workspace is ready. */
  wait: boolean;
}

export interface Creation {
  agent: Agent;
  /** `existed` when `adopt` found nothing left to do, so that the task was not sent. */
  result: 'created' | 'adopted' | 'existed';
  /** What was decided for the caller. */
  caveat?: string;
}

/** What all creations of one call share. */
export interface CreationLimits {
  quota: Pick<QuotaTracker, 'spend'>;
  offers: Pick<Offers, 'require'>;
}

type Plan = Pick<NewAgent, 'options'> & Pick<Creation, 'caveat'> & { kind: 'chat' | 'task' };

export class Creator {
  constructor(
    private readonly agents: Pick<AgentRepository, 'create'>,
    private readonly projects: Pick<ProjectRepository, 'get' | 'role' | 'roleNames' | 'parameters'>,
  ) {}

  /** Checks all that it can before it makes anything. */
  async create(
    request: CreationRequest,
    { quota, offers }: CreationLimits,
    call: AgentCall,
  ): Promise<Creation> {
    const { directory, signal } = call;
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
    const make = (agent: Omit<NewAgent, 'name' | 'task' | 'project' | 'role'> & Plan): Promise<AgentRecord> =>
      call.uninterrupted((uncancellable) => {
        const deadline = Deadline.in(call.deadline.leftMs * READINESS_SHARE);
        const readiness = request.wait ? { ...call, deadline } : undefined;
        const wait = { ...call, signal: uncancellable, readiness };
        return this.agents.create({ name, task, project, role, ...agent }, workspace, wait);
      });
    if (!workspace) {
      const [declared, plan] = await Promise.all([
        this.projects.parameters(project, signal),
        planFor(request, project, offers),
      ]);
      const rules = { declared, role, kind: plan.kind };
      const { parameters, isUsualSize } = resolveParameters(request.parameters ?? {}, rules);
      const record = await quota.spend(project, isUsualSize, () => make({ ...plan, parameters }));
      return { agent: toAgent(record, role?.name), result: 'created', caveat: plan.caveat };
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
    const plan = await planFor(request, project, offers);
    return { agent: toAgent(await make(plan), roleName), result: 'adopted', caveat: plan.caveat };
  }
}

/** Settles whether it is a chat or a task, and with which model. */
async function planFor(
  request: CreationRequest,
  project: Project,
  offers: CreationLimits['offers'],
): Promise<Plan> {
  const offer = await offers.require(project);
  const { kind, models, refusal } = offer;
  const standIn = request.model === undefined ? modelInPlaceOfDefault(offer) : undefined;
  const steered = turnOptions(
    { ...request, model: request.model ?? standIn?.id },
    offer,
    models?.find(({ is_default }) => is_default),
  );
  if (kind === 'chat' && jsonBytes(request.task) > MAX_TASK_BYTES) {
    throw new AppError(
      'limit_exceeded',
      'The task is longer than the 255 KiB that a chat takes. Nothing was created.',
      {
        hint: 'Shorten it, or name a file in the repository that holds the rest.',
      },
    );
  }
  const caveats = [
    refusal && `${refusal.message} So it is a task.`,
    standIn && `Coder has no default model, so it uses ${standIn.model}.`,
    steered.caveat,
  ];
  const options = { ...steered.options, plan_mode: steered.options.plan_mode || undefined };
  return { kind, options, caveat: caveats.filter(Boolean).join(' ') || undefined };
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
