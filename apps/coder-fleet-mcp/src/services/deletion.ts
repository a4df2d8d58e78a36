import { AppError, isAppError } from '@quarterdeck/base';
import type { AgentCall } from '../bulk.js';
import type { AgentRepository } from '../repositories/agent-repository.js';
import { type Builds, isBuilding } from '../repositories/builds.js';
import type { AgentRecord, Conversation, Wait } from '../repositories/conversation.js';
import { statusOf } from './status.js';

interface Deletion {
  name: string;
  status: 'deleting' | 'deleted';
  /** What another call has yet to see to. */
  unfinished?: string;
}

interface Risks {
  busy: boolean;
  /** Null for a task without a pull request: Coder does not know its changes. */
  changes_without_pull_request: boolean | null;
  needs_force: boolean;
}

/** What a deletion would put an end to. */
export function risksOf({ conversation }: AgentRecord): Risks {
  const { kind, activity, pullRequest, diffStatus: diff, ownsWorkspace } = conversation;
  const hasChanges =
    kind === 'task'
      ? null
      : Boolean(diff?.changed_files || diff?.additions || diff?.deletions || diff?.head_branch || diff?.url);
  return {
    busy: activity.state === 'busy',
    changes_without_pull_request: pullRequest ? false : hasChanges,
    needs_force: !ownsWorkspace,
  };
}

export class Deleter {
  constructor(
    private readonly agents: Pick<AgentRepository, 'leftovers'>,
    private readonly builds: Pick<Builds, 'untilEnded' | 'untilFreeFor'>,
  ) {}

  /** The chat goes last: until then the workspace stays an agent, so a failed deletion can be seen and repeated. */
  async delete(name: string, { force }: { force: boolean }, call: AgentCall): Promise<Deletion> {
    const { directory, signal, deadline, uninterrupted } = call;
    const { workspace, conversation } = await directory.find(name, signal);
    if (!workspace || !conversation) {
      if (workspace) throw await directory.notFound(name, { workspace }, signal);
      const leftovers = await this.agents.leftovers(name, signal);
      if (leftovers.length === 0) throw nothingToDelete(await directory.notFound(name, {}, signal));
      return uninterrupted((uncancellable) => archive(name, leftovers, { signal: uncancellable, deadline }));
    }
    if (!conversation.ownsWorkspace && !force) {
      throw new AppError(
        'conflict',
        `"${workspace.name}" was not created here under this name and may be someone's everyday workspace. Nothing was deleted.`,
        { hint: 'To delete it with all its files, call again with force: true.' },
      );
    }

    const current = await this.builds.untilFreeFor('delete', workspace, call);
    call.progress({ message: `Deleting the workspace of ${workspace.name}` });
    return uninterrupted(async (uncancellable) => {
      if (current && !isBuilding(current)) await conversation.deleteWorkspace(uncancellable);
      return this.finish({ workspace, conversation }, { ...call, signal: uncancellable });
    });
  }

  private async finish({ workspace, conversation }: AgentRecord, call: AgentCall): Promise<Deletion> {
    const { name } = workspace;
    const current = await this.builds.untilEnded(workspace, call).catch((error: unknown) => {
      if (isAppError(error)) return error;
      throw error;
    });
    if (isAppError(current))
      return { name, status: 'deleting', unfinished: `Its progress is unknown. ${current.message}` };
    if (!current) return archive(name, [conversation], call);
    const { status, status_reason } = statusOf({ workspace: current, conversation });
    if (status !== 'failed' && status !== 'canceled')
      return { name, status: 'deleting', unfinished: 'The build has not ended yet.' };
    throw new AppError('upstream', `"${name}" was not deleted. ${status_reason ?? ''}`, {
      hint: 'Read get_agent_logs with source "build" and repair the cause, then call delete_agent again.',
    });
  }
}

/** A finished deletion looks like a misspelt name, and must not send the caller on to the nearest agent. */
function nothingToDelete({ code, message, hint }: AppError): AppError {
  return new AppError(code, `${message} If you deleted it earlier, that has finished.`, {
    hint: `Then nothing is left to do. Only if the name is misspelt: ${hint}`,
  });
}

async function archive(
  name: string,
  conversations: Pick<Conversation, 'archive'>[],
  wait: Wait,
): Promise<Deletion> {
  const notArchived = (cause: string): Deletion => ({
    name,
    status: 'deleted',
    unfinished: `Its chat is not archived yet. ${cause}`,
  });
  try {
    for (const conversation of conversations) {
      if (!(await conversation.archive(wait))) return notArchived('It is still working.');
    }
    return { name, status: 'deleted' };
  } catch (error) {
    if (!isAppError(error)) throw error;
    return notArchived(error.message);
  }
}
