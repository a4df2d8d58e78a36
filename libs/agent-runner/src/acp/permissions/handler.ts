import type {
  PermissionOption,
  RequestPermissionOutcome,
  ToolCallUpdate,
} from '@agentclientprotocol/sdk/unstable';
import { Permissions } from '@quarterdeck/coordinator-protocol';
import type { TurnContext } from '../../executor.js';
import { actionOf } from './action.js';
import { objectionTo, type Policy } from './policy.js';

const MOST_DENIALS = 50;

/** Answers an agent's permission requests during one turn. */
export class PermissionHandler {
  readonly denied = new Set<string>();
  private readonly policy: Policy;

  constructor(private readonly turn: TurnContext) {
    this.policy = {
      ...(turn.blueprint?.permissions ?? Permissions.parse({})),
      folder: turn.cwd,
      servers: turn.mcpServers.map(({ name }) => name),
      redactor: turn.redactor,
    };
  }

  async answer(call: ToolCallUpdate, options: PermissionOption[]): Promise<RequestPermissionOutcome> {
    const objection = await objectionTo(actionOf(call), this.policy);
    if (this.turn.signal.aborted) return { outcome: 'cancelled' };
    // Never an "always": the agent would stop asking, and might save the choice in the user's settings.
    const allow = options.find(({ kind }) => kind === 'allow_once');
    if (allow && !objection) return { outcome: 'selected', optionId: allow.optionId };

    this.recordDenial(
      objection ?? `${call.title ?? 'a tool'}: the agent offered no way to allow it only once`,
    );
    const reject = options.find(({ kind }) => kind === 'reject_once');
    return reject ? { outcome: 'selected', optionId: reject.optionId } : { outcome: 'cancelled' };
  }

  recordDenial(objection: string): void {
    const reason = this.turn.redactor.mask(objection, { maxLength: 500 });
    this.turn.emit({ event_type: 'permission_denied', reason });
    this.denied.add(this.denied.size < MOST_DENIALS ? reason : "and more: see the session's events");
  }
}
