import { AppError, isAppError } from '@quarterdeck/base';
import { type AgentCall, notBegun } from '../bulk.js';
import { HALFWAY, REFUSED } from '../repositories/creation-errors.js';
import type { Creation } from './creation.js';

/**
 * This many workspaces without a chat, with no success between them, show that the next would fail too.
 * @limit Workspaces in a row that get no chat, after which `create_agent_tasks` stops.
 */
const MAX_HALFWAY_IN_A_ROW = 2;

/**
 * Lets one creation go ahead alone until Coder has accepted an agent, and stops at a refusal. Some refusals
 * come only after the workspace is made, and would otherwise come for eight workspaces at once.
 */
export class CreationBatch {
  private hasSucceeded = false;
  private halfwayInARow = 0;
  private trial: Promise<unknown> | undefined;
  private stoppedBy: AppError | undefined;

  /** `create` is told whether the rest of the batch waits for it. */
  async admit(call: AgentCall, create: (isTrial: boolean) => Promise<Creation>): Promise<Creation> {
    while (this.trial) await (call.outsideLimit?.(this.trial) ?? this.trial);
    if (this.stoppedBy) {
      const { code, message, hint } = this.stoppedBy;
      throw new AppError(code, `Not tried, since an earlier agent of the batch failed: ${message}`, {
        hint,
        retryable: false,
      });
    }
    call.signal.throwIfAborted();
    if (call.deadline.hasPassed) throw notBegun();
    const isTrial = !this.hasSucceeded;
    const creation = create(isTrial);
    const noted = creation.then(
      ({ result }) => {
        this.hasSucceeded ||= result !== 'existed';
        this.halfwayInARow = 0;
      },
      (error: unknown) => this.noteFailure(error),
    );
    if (isTrial) this.trial = noted.then(() => (this.trial = undefined));
    return creation;
  }

  private noteFailure(error: unknown): void {
    if (!isAppError(error)) return;
    if (error.reason === HALFWAY) this.halfwayInARow++;
    if (error.reason === REFUSED || this.halfwayInARow >= MAX_HALFWAY_IN_A_ROW) this.stoppedBy ??= error;
  }
}
