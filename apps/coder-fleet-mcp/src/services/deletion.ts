import { AppError, clip, isAppError } from '@quarterdeck/base';
import type { Workspace } from '@quarterdeck/coder-client';
import type { AgentCall } from '../bulk.js';
import type { AgentRepository } from '../repositories/agent-repository.js';
import { type Builds, isBuilding } from '../repositories/builds.js';
import type { Conversation, Interruption, Wait } from '../repositories/conversation.js';
import { buildVerdict } from '../repositories/workspace-state.js';
import type { Halter } from './halt.js';

interface Deletion {
  name: string;
  status: 'deleting' | 'deleted';
  /** What another call has yet to see to. */
  unfinished?: string;
  halt?: Interruption;
  /** A workspace that its chat made while the build ran. */
  replacement?: string;
}

function needsForce({ name }: Workspace): AppError {
  return new AppError(
    'conflict',
    `"${name}" was not created here under this name and may be someone's everyday workspace. Nothing was deleted.`,
    { hint: 'To delete it with all its files, call again with force: true.' },
  );
}

export class Deleter {
  constructor(
    private readonly agents: Pick<AgentRepository, 'leftovers'>,
    private readonly builds: Pick<Builds, 'begin' | 'untilEnded'>,
    private readonly halter: Pick<Halter, 'before'>,
  ) {}

  /** The chat or task goes last: until then the workspace stays an agent, so a failed deletion can be repeated. */
  async delete(name: string, { force }: { force: boolean }, call: AgentCall): Promise<Deletion> {
    const { directory, signal, deadline, uninterrupted } = call;
    const { workspace, conversation } = await directory.find(name, signal);
    if (!workspace) {
      const leftovers = await this.agents.leftovers(name, signal);
      if (leftovers.length === 0) throw nothingToDelete(await directory.notFound(name, {}, signal));
      return uninterrupted((uncancellable) => archive(name, leftovers, { signal: uncancellable, deadline }));
    }
    if (!conversation && !force) throw await directory.notFound(name, { workspace }, signal);
    if (!conversation?.ownsWorkspace && !force) throw needsForce(workspace);

    return this.halter.before('delete', { workspace, conversation }, call, (current) => {
      call.progress({ message: `Deleting the workspace of ${workspace.name}` });
      return uninterrupted(async (uncancellable) => {
        if (current && !isBuilding(current)) await this.builds.begin('delete', current, uncancellable);
        return this.finish(workspace, conversation, { ...call, signal: uncancellable });
      });
    });
  }

  private async finish(
    workspace: Workspace,
    conversation: Conversation | undefined,
    call: AgentCall,
  ): Promise<Deletion> {
    const { name } = workspace;
    const current = await this.builds.untilEnded(workspace, call).catch((error: unknown) => {
      if (isAppError(error)) return error;
      throw error;
    });
    if (isAppError(current))
      return { name, status: 'deleting', unfinished: `Its progress is unknown. ${current.message}` };
    if (!current) return archive(name, conversation ? [conversation] : [], call);
    const { state, reason } = buildVerdict(current) ?? {};
    if (state !== 'failed' && state !== 'canceled')
      return { name, status: 'deleting', unfinished: 'The build has not ended yet.' };
    const log = conversation ? 'get_agent_logs with source "build"' : "the build's log in Coder";
    throw new AppError('upstream', `"${name}" was not deleted. ${clip(reason ?? '', 500)}`, {
      hint: `Read ${log} and repair the cause, then call delete_agent again.`,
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
  conversations: Pick<Conversation, 'archive' | 'findReplacement'>[],
  wait: Wait,
): Promise<Deletion> {
  const notArchived = (cause: string): Deletion => ({
    name,
    status: 'deleted',
    unfinished: `Its chat or task is not archived yet. ${cause}`,
  });
  try {
    for (const conversation of conversations) {
      if (!(await conversation.archive(wait))) return notArchived('It is still working.');
    }
  } catch (error) {
    if (!isAppError(error)) throw error;
    return notArchived(error.message);
  }
  // The deletion is complete either way, and list_agents names a replacement too.
  const replacement = await conversations[0]?.findReplacement?.(wait.signal).catch((error: unknown) => {
    if (!isAppError(error)) throw error;
    return undefined;
  });
  return { name, status: 'deleted', replacement };
}
