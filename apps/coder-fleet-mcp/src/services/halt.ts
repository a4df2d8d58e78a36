import { AppError, countOf, Deadline, isAppError } from '@quarterdeck/base';
import type { Workspace } from '@quarterdeck/coder-client';
import type { AgentCall } from '../bulk.js';
import type { Builds } from '../repositories/builds.js';
import type { Interruption } from '../repositories/conversation.js';
import type { Lookup } from '../repositories/agent-repository.js';

/** An interrupt that Coder has accepted takes effect, so one that is slow to end does not hold a stop back. */
const MAX_WAIT_MS = 10_000;
const NOTHING: Interruption = { wasWorking: false, hasEnded: true, queue: [] };

/** What a halt did, as a sentence. */
export function describeHalt({ wasWorking, queue }: Interruption): string {
  const parts = [
    wasWorking && 'Its work was interrupted.',
    queue.length > 0 && `Dropped ${countOf(queue.length, 'queued message')}.`,
  ];
  return parts.filter(Boolean).join(' ');
}

/** Ends a chat's work before its workspace goes: a working chat starts a stopped one, and replaces a deleted one. */
export class Halter {
  constructor(private readonly builds: Pick<Builds, 'untilFreeFor' | 'until'>) {}

  /** Runs `change` on the workspace as it is after the halt. */
  async before<T>(
    transition: 'stop' | 'delete',
    { workspace, conversation }: Lookup & { workspace: Workspace },
    call: AgentCall,
    change: (workspace: Workspace | undefined) => Promise<T>,
  ): Promise<T & { halt: Interruption }> {
    const free = await this.builds.untilFreeFor(transition, workspace, call);
    const deadline = Deadline.in(Math.min(MAX_WAIT_MS, call.deadline.leftMs / 2));
    // Stopping many idle chats should not take two more requests each. A deletion trusts no earlier reading.
    const mayWork = transition === 'delete' || free !== workspace || conversation?.mayStartWorkspace;
    const halt =
      conversation?.runsOnServer && mayWork
        ? await call
            .uninterrupted((signal) => conversation.interrupt({ clearQueue: true }, { signal, deadline }))
            .catch((error: unknown) => {
              // Without the gateway no chat runs, whatever its status says.
              if (isAppError(error) && error.reason === 'gateway_off') return NOTHING;
              throw error;
            })
        : NOTHING;
    try {
      // The chat may have begun a build of its own since the workspace was read.
      const now = halt.wasWorking && free ? await this.builds.until(free, () => true, call) : free;
      return { ...(await change(now && (await this.builds.untilFreeFor(transition, now, call)))), halt };
    } catch (error) {
      if (!isAppError(error) || !describeHalt(halt)) throw error;
      const texts = halt.queue.map((text) => JSON.stringify(text));
      throw new AppError(error.code, [error.message, describeHalt(halt), ...texts].join(' '), error);
    }
  }
}
