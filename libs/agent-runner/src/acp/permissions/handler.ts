import type { RequestPermissionResponse } from '@agentclientprotocol/sdk/unstable';
import type { TurnContext } from '../../executor.js';
import type { StartedAgent } from '../start-agent.js';
import type { PermissionOption, ToolCall } from '../wire/shapes.js';
import { type Action, actionOf } from './action.js';
import { objectionTo, type Policy } from './policy.js';
import { requestFor } from './request.js';
import { describeRights } from './rights.js';

/** @limit The denials that a result lists. The session's events have the rest. */
const MOST_DENIALS = 50;
const MOST_UNASKED = 5;
const CANCELLED: RequestPermissionResponse = { outcome: { outcome: 'cancelled' } };

interface Denial {
  reason: string;
  /** What the person wrote for the agent. */
  note?: string | null;
}

/** Some agents leave the kind out, and name the option by it. */
const optionOf = (options: PermissionOption[], wanted: string, id: RegExp): PermissionOption | undefined =>
  options.find(({ kind, optionId }) => (kind ? kind === wanted : id.test(optionId)));

/** Holds an agent to its policy during one turn. */
export class PermissionHandler {
  readonly denied = new Set<string>();
  private readonly policy: Policy;
  private readonly askedCalls = new Set<string>();
  private readonly unasked = new Set<string>();
  private checking = Promise.resolve();
  private untold: Denial[] = [];

  constructor(
    private readonly turn: TurnContext,
    private readonly agent: StartedAgent,
  ) {
    const servers = turn.mcpServers.map(({ name }) => name);
    this.policy = { ...agent.launch.permissions, folder: turn.cwd, servers, redactor: turn.redactor };
  }

  async answer(
    call: ToolCall,
    options: PermissionOption[],
    signal: AbortSignal,
  ): Promise<RequestPermissionResponse> {
    this.askedCalls.add(call.toolCallId);
    // Never an "always": the agent would stop asking, and might save the choice in the user's settings.
    const allow = optionOf(options, 'allow_once', /^(allow|approve|accept|proceed)?[-_]?(once)?$/i);
    const denial = await this.judge(call, allow !== undefined, signal);
    if (signal.aborted || denial === 'cancelled') return CANCELLED;
    if (allow && !denial) return { outcome: { outcome: 'selected', optionId: allow.optionId } };

    const { reason, note } = denial as Denial;
    this.untold = [...this.untold.slice(-9), { reason: this.recordDenial(reason), note }];
    const reject = optionOf(options, 'reject_once', /^(reject|deny|decline)([-_]once)?$/i);
    return {
      outcome: reject ? { outcome: 'selected', optionId: reject.optionId } : CANCELLED.outcome,
      _meta: { quarterdeck: { reason: this.explain(this.untold.slice(-1)) } },
    };
  }

  recordDenial(objection: string): string {
    const reason = this.turn.redactor.mask(objection, { maxLength: 500 });
    this.turn.emit({ event_type: 'permission_denied', reason });
    this.denied.add(this.denied.size < MOST_DENIALS ? reason : "and more: see the session's events");
    return reason;
  }

  /**
   * A message about the denials since the last call, if the agent needs one: the protocol has no place for
   * a reason, and some agents end their turn at a denial.
   */
  takeExplanation(hasStoppedShort: boolean): string | undefined {
    const denials = this.untold.splice(0);
    const isNeeded = denials.some(({ note }) => note || hasStoppedShort);
    return isNeeded ? this.explain(denials) : undefined;
  }

  /** Notes a call for which the agent did not ask, although the policy would have denied it. */
  checkUnasked(call: ToolCall): void {
    if (this.askedCalls.delete(call.toolCallId) || call.status === 'failed' || call.status === 'pending')
      return;
    const action = this.actionOf(call);
    if (!this.isWorthChecking(action, call)) return;
    this.checking = this.checking.then(async () => {
      const objection = this.unasked.size < MOST_UNASKED && (await objectionTo(action, this.policy));
      if (objection) this.unasked.add(this.turn.redactor.mask(objection, { maxLength: 500 }));
    });
  }

  async warnings(): Promise<string[]> {
    await this.checking;
    if (this.unasked.size === 0) return [];
    return [
      `The agent "${this.agent.profile.name}" cannot be held to its policy. Without asking it did what would have been denied: ${[...this.unasked].join('; ')}.`,
    ];
  }

  /** Agents read and run harmless commands unasked, so those count only where the blueprint has a policy on them. */
  private isWorthChecking(action: Action, call: ToolCall): boolean {
    if (this.unasked.size >= MOST_UNASKED || action.kind === 'unknown') return false;
    if (action.kind === 'read') return !this.policy.read;
    if (action.kind === 'edit') return !this.policy.edit || action.paths.length > 0;
    if (action.kind === 'mcp') return true;
    return (
      Boolean(this.turn.blueprint?.permissions) &&
      call.kind === 'execute' &&
      !this.agent.dialect.runsReadersUnasked
    );
  }

  private actionOf(call: ToolCall): Action {
    const servers = new Map(this.policy.servers.map((name) => [this.agent.aliasOf(name), name]));
    return actionOf(call, this.agent.dialect, servers);
  }

  private async judge(
    call: ToolCall,
    canAllow: boolean,
    signal: AbortSignal,
  ): Promise<Denial | 'cancelled' | undefined> {
    const action = this.actionOf(call);
    const reason = await objectionTo(action, this.policy);
    if (!canAllow)
      return {
        reason: reason ?? `${call.title ?? 'a tool'}: the agent offered no way to allow it only once`,
      };
    if (!reason) return undefined;
    const { ask } = this.turn;
    // A right that the blueprint switches off is settled.
    const isSwitchedOff = action.kind !== 'command' && action.kind !== 'unknown' && !this.policy[action.kind];
    if (!ask || isSwitchedOff) return { reason };

    const request = await requestFor(action, call, this.turn);
    if (!request) return { reason: `${reason}, and too long to show to a person` };
    const { status, answer } = await ask(request, signal);
    if (status === 'allowed') return undefined;
    if (status === 'cancelled') return status;
    if (status !== 'denied') return { reason: `${reason}, and nobody answered the request in time` };
    return { reason: `${reason}, and the request was denied`, note: answer };
  }

  private explain(denials: Denial[]): string {
    const lines = denials.map(({ reason, note }) => `- ${reason}.${note ? ` The answer was: ${note}` : ''}`);
    return ['This was denied:', ...new Set(lines), describeRights(this.agent.launch)].join('\n');
  }
}
