import type { Workspace } from '@quarterdeck/coder-client';
import { type Call, isToolError, pollUntil, ToolError } from '@quarterdeck/mcp-core';
import type { AgentRepository } from '../repositories/agent-repository.js';
import type { AgentRecord, Conversation, Wait } from '../repositories/conversation.js';
import type { Directory } from './directory.js';
import { statusOf } from './status.js';

export interface Deletion {
  name: string;
  status: 'deleting' | 'deleted';
  /** What another call has yet to see to. */
  unfinished?: string;
}

const ACTIVE_BUILDS = new Set<string | undefined>([
  'pending',
  'starting',
  'stopping',
  'canceling',
  'deleting',
]);

const isBuilding = (workspace: Workspace | undefined): boolean =>
  ACTIVE_BUILDS.has(workspace?.latest_build.status);
const isDeleting = (workspace: Workspace): boolean =>
  isBuilding(workspace) && workspace.latest_build.transition === 'delete';

export class Deleter {
  constructor(
    private readonly agents: Pick<AgentRepository, 'find' | 'refresh' | 'leftovers'>,
    private readonly directory: Pick<Directory, 'notFound'>,
  ) {}

  /** The chat goes last: until then the workspace stays an agent, so a failed deletion can be seen and repeated. */
  async delete(name: string, { force }: { force: boolean }, call: Call): Promise<Deletion> {
    const { signal, deadline, uninterrupted } = call;
    const { workspace, conversation } = await this.agents.find(name, signal);
    if (!workspace || !conversation) {
      const leftovers = workspace ? [] : await this.agents.leftovers(name, signal);
      if (leftovers.length === 0) throw await this.directory.notFound(name, { workspace }, signal);
      return uninterrupted((steady) => retire(name, leftovers, { signal: steady, deadline }));
    }
    if (!conversation.ownsWorkspace && !force) {
      throw new ToolError(
        'conflict',
        `"${workspace.name}" was not created here and may be someone's everyday workspace. Nothing was deleted.`,
        {
          hint: 'To delete it with all its files, call again with force: true.',
        },
      );
    }

    const current = isDeleting(workspace) ? workspace : await this.awaitOtherBuild(workspace, call);
    call.progress({ message: `Deleting the workspace of ${workspace.name}` });
    return uninterrupted(async (steady) => {
      if (current && !isDeleting(current)) await conversation.deleteWorkspace(steady);
      return this.finish({ workspace, conversation }, { signal: steady, deadline });
    });
  }

  /** Coder runs one build of a workspace at a time. */
  private async awaitOtherBuild(workspace: Workspace, call: Call): Promise<Workspace | undefined> {
    if (!isBuilding(workspace)) return workspace;
    call.progress({ message: `Waiting for the build of ${workspace.name} to end` });
    const current = await this.awaitBuild(workspace, call);
    if (!current || !isBuilding(current) || isDeleting(current)) return current;
    throw new ToolError(
      'conflict',
      `"${workspace.name}" is still ${current.latest_build.status}. Nothing was deleted.`,
      {
        hint: 'Call again when its build has ended, or with a larger timeout_seconds.',
        retryable: true,
      },
    );
  }

  private async finish({ workspace, conversation }: AgentRecord, wait: Wait): Promise<Deletion> {
    const { name } = workspace;
    let current: Workspace | undefined;
    try {
      current = await this.awaitBuild(workspace, wait);
    } catch (error) {
      if (!isToolError(error)) throw error;
      return { name, status: 'deleting', unfinished: `Its progress is unknown. ${error.message}` };
    }
    if (!current) return retire(name, [conversation], wait);
    const { status, status_reason } = statusOf({ workspace: current, conversation });
    if (status !== 'failed' && status !== 'canceled')
      return { name, status: 'deleting', unfinished: 'The build has not ended yet.' };
    throw new ToolError('upstream', `"${name}" was not deleted. ${status_reason ?? ''}`, {
      hint: "Read the build's log in Coder and repair the cause, then call delete_agent again.",
    });
  }

  private async awaitBuild(workspace: Workspace, { signal, deadline }: Wait): Promise<Workspace | undefined> {
    const read = (): Promise<Workspace | undefined> => this.agents.refresh(workspace, signal);
    const options = { signal, deadline, intervalMs: 100, maxIntervalMs: 2000 };
    return (await pollUntil(read, (current) => !isBuilding(current), options)).value;
  }
}

async function retire(
  name: string,
  conversations: Pick<Conversation, 'retire'>[],
  wait: Wait,
): Promise<Deletion> {
  const notArchived = (cause: string): Deletion => ({
    name,
    status: 'deleted',
    unfinished: `Its chat is not archived yet. ${cause}`,
  });
  try {
    for (const conversation of conversations) {
      if (!(await conversation.retire(wait))) return notArchived('It is still working.');
    }
    return { name, status: 'deleted' };
  } catch (error) {
    if (!isToolError(error)) throw error;
    return notArchived(error.message);
  }
}
