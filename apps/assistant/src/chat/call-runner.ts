import { randomUUID } from 'node:crypto';
import type { Approval, ToolCall } from '@quarterdeck/assistant-wire';
import { AppError, type ErrorCode, unlessAborted, withinTime } from '@quarterdeck/base';
import type { Reply } from '@quarterdeck/mcp-core';
import type { Decision, Question } from '../approvals/answers.js';
import { ApprovalPolicy, type PlannedCall } from '../approvals/policy.js';
import { HANDED_OVER_NOTE, HandOver } from '../long-work/hand-over.js';
import { mayTakeLong } from '../long-work/kinds.js';
import { failedReply } from '../servers/replies.js';
import type { CallOptions } from '../servers/tool-server.js';
import { SETTINGS } from '../settings.js';
import type { ToolItem } from '../threads/schema.js';
import type { ChatDependencies } from './dependencies.js';
import { secondsToWait, withWait } from './offered-tools.js';
import { leavesOutcomeOpen } from './open-outcome.js';
import type { CallEnd } from './transcript.js';
import type { TurnScope } from './turn-scope.js';

/**
 * Nobody holds a connection open for a lasting turn, so it leaves slow work to the reporter this soon.
 * @limit The wait for a session, merge or Coder agent in a turn that is not a stream. Longer work reports into the thread.
 */
const HAND_OVER_SECONDS = 5;

const STATES = { approved: 'approved', declined: 'declined', unanswered: 'lapsed' } as const;
const DECLINED = {
  declined: 'The person declined this, so nothing was done.',
  unanswered: 'The person did not answer, so nothing was done.',
};

/** Makes a turn's tool calls, each with the very arguments that were shown, and after a yes where one is needed. */
export class CallRunner {
  /** Of the call that ended last. */
  lastFailure: ErrorCode | undefined;
  readonly handOver: HandOver;
  private readonly policy: ApprovalPolicy;

  /** `question` is the approval at which a turn is taken over. */
  constructor(
    private readonly dependencies: ChatDependencies,
    private readonly scope: TurnScope,
    question?: Question,
  ) {
    this.policy = new ApprovalPolicy(() => this.options(), question?.tally);
    this.handOver = new HandOver(scope.saved);
  }

  options(): CallOptions {
    const { request, signal, timer } = this.scope;
    const { requestId, principal, traceparent } = request;
    return { signal, deadline: timer.deadline, requestId, principal, traceparent };
  }

  /** The longest wait that this tool may be given now. */
  secondsFor(tool: string): number {
    const { saved, timer } = this.scope;
    return Math.min(
      secondsToWait(timer.deadline),
      saved.isLasting && mayTakeLong(tool) ? HAND_OVER_SECONDS : Infinity,
    );
  }

  /** Runs the calls of one reply to their ends. */
  async run(calls: PlannedCall[]): Promise<void> {
    const { refusals, question } = await this.policy.review(calls);
    this.scope.signal.throwIfAborted();
    const isAsked = ({ callId }: PlannedCall): boolean =>
      question?.actions.some(({ call_id }) => call_id === callId) ?? false;
    // A call that the question leaves out does not wait for it, or a no would seem to set it off.
    const others = calls
      .filter((call) => !isAsked(call))
      .map((call) => this.make(call, refusals.get(call.callId)));
    await Promise.all([...others, question && this.ask(question, calls.filter(isAsked))]);
  }

  /** Waits for a stored approval's answer, then makes or refuses its calls. All it needs is stored, so any service can. */
  async settle(approvalId: string, waitMs: number): Promise<void> {
    const { request, timer, transcript } = this.scope;
    const items = transcript.openCalls.filter(({ approval }) => approval?.approval_id === approvalId);
    const { decision, by } = await timer.pausedFor(this.answerTo(approvalId, waitMs));
    this.dependencies.logger.notice('approval', {
      request_id: request.requestId,
      caller: request.principal.name,
      answer: decision,
      answered_by: by,
      tools: items.map(({ call }) => call.tool_name),
    });
    this.scope.signal.throwIfAborted();
    for (const { call } of items)
      transcript.setApproval(call.call_id, { state: STATES[decision], answered_by: by });
    if (decision === 'approved')
      return void (await Promise.all(items.map((item) => this.makeApproved(item))));
    const hint = 'Tell them so, and do not try another way.';
    const reply = failedReply(new AppError('forbidden', DECLINED[decision], { hint }));
    for (const { call } of items)
      this.end(call, reply, { outcome: decision === 'declined' ? decision : 'not_made' });
  }

  /** Ends a call with this reply. */
  end(call: Pick<ToolCall, 'call_id' | 'server' | 'tool_name'>, reply: Reply, more?: Partial<CallEnd>): void {
    const { call_id, server, tool_name: tool } = call;
    const { status, error, message } = reply.envelope;
    const { request, transcript } = this.scope;
    this.lastFailure = error?.code;
    transcript.endCall(call_id, { outcome: status, result: message, output: reply.text, ...more });
    if (server) this.dependencies.metrics.toolCalls.inc({ tool, status });
    this.dependencies.logger.info('tool call', {
      request_id: request.requestId,
      caller: request.principal.name,
      server: server || undefined,
      tool,
      status,
    });
  }

  private async ask(
    { summary, actions }: Omit<Approval, 'approval_id'>,
    calls: PlannedCall[],
  ): Promise<void> {
    const { transcript, emit, signal } = this.scope;
    const approval_id = randomUUID();
    const waitMs = this.dependencies.settings.get(SETTINGS.approvalTimeoutMs);
    const question: Question = {
      scopes: calls.map(({ server }) => server.access.scopeFor('write')),
      expiresAt: Date.now() + waitMs,
      tally: this.policy.tally,
    };
    for (const { call_id, description } of actions)
      transcript.setApproval(call_id, { approval_id, summary, description, state: 'waiting' });
    await this.scope.store({ approval: { approval_id, question: JSON.stringify(question) } });
    signal.throwIfAborted();
    emit({ event: 'approval_required', data: { approval_id, summary, actions } });
    await this.settle(approval_id, waitMs);
  }

  private async answerTo(approvalId: string, ms: number): Promise<{ decision: Decision; by?: string }> {
    const { signal } = this.scope;
    const decided = this.scope.decided(approvalId);
    // Silence is a decision like the others, so that a last-moment answer either counts or is refused.
    if (!(await withinTime({ ms, signal }, () => decided)))
      await this.dependencies.turns.decide(approvalId, { decision: 'unanswered', answered_by: null });
    const { decision, answered_by } = await unlessAborted(decided, signal);
    return { decision: decision!, by: answered_by ?? undefined };
  }

  private async makeApproved({ call, approval }: ToolItem): Promise<void> {
    const { principal } = this.scope.request;
    const server = await this.dependencies.servers.named(call.server, this.scope.signal);
    const find = (): PlannedCall['tool'] | undefined =>
      server?.toolsFor(principal).find(({ name }) => name === call.tool_name);
    // After a restart the server may not have been reached yet.
    if (!find()) await server?.discover(this.options());
    const tool = find();
    if (!server || !tool) {
      const message = `${call.server} does not offer ${call.tool_name} now, so nothing was done.`;
      const gone = new AppError('unavailable', message, { hint: 'Ask again once it is back.' });
      return this.end(call, failedReply(gone), { outcome: 'not_made' });
    }
    const planned = { server, tool, callId: call.call_id, args: call.arguments };
    await this.make(planned, await this.policy.refuseIfOutdated(planned, approval!.description));
  }

  private async make({ server, tool, callId, args }: PlannedCall, refusal: Reply | undefined): Promise<void> {
    const { transcript, signal } = this.scope;
    const call = { call_id: callId, server: server.name, tool_name: tool.name };
    if (refusal) return this.end(call, refusal);
    signal.throwIfAborted();
    transcript.markSent(callId);
    const isChange = !tool.annotations?.readOnlyHint;
    // A change that a crash would leave no trace of is not made.
    if (isChange) await this.scope.store();
    const reply = await server.call(
      tool.name,
      withWait(tool, args, this.secondsFor(tool.name)),
      this.options(),
    );
    const { error, data } = reply.envelope;
    if (isChange && error && !data && leavesOutcomeOpen(error))
      return this.end(call, reply, { outcome: 'unknown' });
    const { follows, followUps } = this.handOver.note(call, reply);
    this.end(
      call,
      reply,
      follows.length > 0 ? { follows, output: `${reply.text}\n${HANDED_OVER_NOTE}` } : {},
    );
    if (followUps.size > 0) await this.scope.store({ followUps });
  }
}
