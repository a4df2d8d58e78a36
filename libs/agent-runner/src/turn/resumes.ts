import type { Blueprint, ClaimedRun } from '@quarterdeck/coordinator-protocol';
import type { CoordinatorApi } from '../coordinator/api.js';
import { withGuessedTemplates } from './placeholders.js';

const MAX_REMEMBERED = 1000;

/** Other coordinators hand over a resume without its conversation's id, and a callback without its blueprint. */
export class Resumes {
  /** In memory only, since a resolved blueprint can hold secrets. */
  private readonly blueprints = new Map<string, Blueprint>();

  constructor(private readonly api: CoordinatorApi) {}

  async complete(claimed: ClaimedRun, signal: AbortSignal): Promise<ClaimedRun> {
    // Before the blueprint is remembered, since a later resume no longer has the start's parameters.
    const run = this.api.level < 2 ? withGuessedTemplates(claimed) : claimed;
    if (this.api.isOurs) return run;
    const { session_id } = run;
    const isResume = run.type === 'resume_session';
    const blueprint =
      run.resolved_agent_blueprint ?? (isResume ? this.blueprints.get(session_id) : undefined);
    this.remember(session_id, blueprint);
    if (!isResume) return run;
    const executor_session_id =
      run.executor_session_id ?? (await this.api.conversationOf(session_id, signal));
    return { ...run, resolved_agent_blueprint: blueprint, executor_session_id };
  }

  /** The session that has rested longest is forgotten first. */
  private remember(sessionId: string, blueprint: Blueprint | undefined): void {
    this.blueprints.delete(sessionId);
    if (blueprint) this.blueprints.set(sessionId, blueprint);
    const [oldest] = this.blueprints.keys();
    if (oldest && this.blueprints.size > MAX_REMEMBERED) this.blueprints.delete(oldest);
  }
}
