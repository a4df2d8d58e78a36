import { AppError } from '@quarterdeck/base';
import type { AgentRepository, Offer } from '../repositories/agent-repository.js';
import type { Conversation } from '../repositories/conversation.js';
import { refusal } from '../repositories/creation-errors.js';
import type { Project, ProjectRepository } from '../repositories/project-repository.js';
import { once } from './once.js';

/** What the caller can create in each project. It lasts one call, and asks each question once. */
export class Offers {
  private readonly byOrganization = new Map<string | undefined, Promise<Offer>>();
  private idsForTasks: Promise<Set<string> | undefined> | undefined;

  constructor(
    private readonly services: {
      agents: Pick<AgentRepository, 'offerIn'>;
      projects: Pick<ProjectRepository, 'idsForTasks'>;
    },
    private readonly signal: AbortSignal,
  ) {}

  inOrganization(id: string | undefined): Promise<Offer> {
    return once(this.byOrganization, id, () => this.services.agents.offerIn(id, this.signal));
  }

  /** Whether the project can hold the kind of agent that the caller would get. */
  async suits(project: Project): Promise<boolean> {
    if ((await this.inOrganization(project.organization_id)).kind !== 'task')
      return project.agents_allowed !== false;
    const ids = await (this.idsForTasks ??= this.services.projects.idsForTasks(this.signal));
    return ids?.has(project.id) ?? true;
  }

  /** Throws unless an agent can be created in the project. */
  async require(project: Project): Promise<Offer & { kind: Conversation['kind'] }> {
    const { kind, ...access } = await this.inOrganization(project.organization_id);
    const noChat = access.refusal;
    if (noChat && !kind) throw refusal(`${noChat.message} Nothing was created.`, noChat.hint, noChat.code);
    // Where there are only tasks, Coder itself refuses an unsuitable template, and says why.
    if (kind && ((kind === 'task' && !noChat) || (await this.suits(project)))) return { ...access, kind };
    const cause = noChat
      ? `${noChat.message} The project "${project.name}" cannot run a task instead.`
      : `An administrator has barred agents from the project "${project.name}".`;
    throw new AppError('forbidden', `${cause} Nothing was created.`, {
      hint: `Choose a project from list_agent_projects. ${noChat?.hint ?? ''}`.trim(),
    });
  }
}
