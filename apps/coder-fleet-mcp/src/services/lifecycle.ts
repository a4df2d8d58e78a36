import { AppError, isAppError } from '@quarterdeck/base';
import type { Workspace } from '@quarterdeck/coder-client';
import type { AgentCall } from '../bulk.js';
import { type Builds, isBeingDeleted, isBuilding } from '../repositories/builds.js';
import type { AgentRecord, Interruption } from '../repositories/conversation.js';
import { buildVerdict } from '../repositories/workspace-state.js';
import type { Halter } from './halt.js';

export interface Change {
  /** `already`: no build was needed. `pending`: it was not seen to end. `undone`: a later build went the other way. */
  result: 'done' | 'already' | 'pending' | 'undone';
  workspace: Workspace;
  /** Why the build could not be watched. Without it, `pending` means that time ran out. */
  unwatched?: string;
  /** What was done to a chat before a stop. */
  halt?: Interruption;
}

const GOALS = { start: 'running', stop: 'stopped' } as const;

/** Stops and starts workspaces. It goes by Coder's state alone, so a repeated call takes up where the last one ended. */
export class Lifecycle {
  constructor(
    private readonly builds: Pick<Builds, 'begin' | 'untilEnded' | 'untilFreeFor'>,
    private readonly halter: Pick<Halter, 'before'>,
  ) {}

  start({ workspace }: AgentRecord, call: AgentCall): Promise<Change> {
    return this.move('start', workspace, call);
  }

  stop(record: AgentRecord, call: AgentCall): Promise<Change> {
    const { name } = record.workspace;
    if (isBeingDeleted(record.workspace)) throw gone(name);
    return this.halter.before('stop', record, call, (workspace) => {
      if (!workspace) throw gone(name);
      return this.move('stop', workspace, call);
    });
  }

  private async move(transition: 'start' | 'stop', workspace: Workspace, call: AgentCall): Promise<Change> {
    const { name } = workspace;
    const free = isBeingDeleted(workspace)
      ? undefined
      : await this.builds.untilFreeFor(transition, workspace, call);
    if (!free) throw gone(name);
    if (free.latest_build.status === GOALS[transition]) return { result: 'already', workspace: free };

    call.progress({ message: `Waiting for ${name} to ${transition}` });
    const begun = isBuilding(free)
      ? free
      : await call.uninterrupted((signal) => this.builds.begin(transition, free, signal));
    let unwatched: string | undefined;
    const ended = await this.builds.untilEnded(begun, call).catch((error: unknown) => {
      if (!isAppError(error) || call.signal.aborted) throw error;
      // The build is under way, whether or not it can be watched.
      unwatched = error.message;
      return begun;
    });
    if (!ended) throw gone(name);
    const { status } = ended.latest_build;
    if (status === GOALS[transition]) return { result: 'done', workspace: ended };
    if (ended.latest_build.transition === (transition === 'stop' ? 'start' : 'stop'))
      return { result: 'undone', workspace: ended };
    if (status !== 'failed' && status !== 'canceled')
      return { result: 'pending', workspace: ended, unwatched };
    throw new AppError('upstream', `"${name}" did not ${transition}. ${buildVerdict(ended)?.reason}`, {
      hint: 'get_agent_details has the cause and the last lines of the build. Repair it, then call again.',
    });
  }

  /** A start under way, a stop under way and a stopped workspace all count as a restart that has begun. */
  restart(workspace: Workspace, call: AgentCall): Promise<Change & { step: 'start' | 'stop' }> {
    return call.uninterrupted(async (signal) => {
      const uncancellable: AgentCall = { ...call, signal, uninterrupted: (work) => work(signal) };
      const isStarting = isBuilding(workspace) && workspace.latest_build.transition === 'start';
      const stop = isStarting
        ? { result: 'done' as const, workspace }
        : await this.move('stop', workspace, uncancellable);
      if (stop.result === 'pending') return { ...stop, step: 'stop' };
      // A working chat may start the workspace itself. Then that start is waited for.
      const start = await this.move('start', stop.workspace, uncancellable).catch((error: unknown) => {
        if (!isAppError(error) || isStarting) throw error;
        throw new AppError(error.code, `It was stopped. ${error.message}`, {
          hint: `${error.hint} start_agent finishes the restart.`,
        });
      });
      return { ...start, step: 'start' };
    });
  }
}

function gone(name: string): AppError {
  return new AppError('conflict', `"${name}" is deleted or being deleted.`, {
    hint: 'Create another agent with create_agent_task.',
  });
}
