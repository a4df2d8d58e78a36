import type { Approval, PendingAction } from '@quarterdeck/assistant-wire';
import { AppError, countOf } from '@quarterdeck/base';
import type { Reply } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { type CallOptions, failedReply } from '../servers/tool-server.js';
import { TODO_SERVER } from '../servers/servers.js';
import type { Decision } from './approvals.js';
import { type OfferedTool, takesArgument } from './offered-tools.js';
import { DESCRIPTIONS, PREVIEWS } from './previews.js';

interface PlannedCall extends OfferedTool {
  callId: string;
  args: Record<string, unknown>;
}

interface Assessment {
  /** What would happen, in words. Absent when the call needs nobody's yes. */
  description?: string;
  /** For a call that deletes todos: how many. */
  deletions?: number;
  /** For an undo: how many todos it reaches. Each counts as a deletion, since it may be one. */
  undos?: number;
  /** The call is known to fail, and this says why. */
  refusal?: Reply;
}

/** Resolves to undefined once the call may be made. */
type PendingRefusal = Promise<Reply | undefined>;

const Effect = z.object({ effect: z.string().optional().catch(undefined) });
/** A dry run's `data`. Its `effect` says what the real call would do, for the whole call or in each row. */
const DryRun = Effect.extend({
  matched: z.array(z.string()).optional(),
  results: z.array(Effect.extend({ message: z.string() })).optional(),
}).catch({});

/** A turn may delete this many todos without an approval. */
const FREE_DELETIONS = 2;

const UNDO_TOOL = 'undo_todo_change';
const DELETING_TOOLS = ['delete_todo', UNDO_TOOL];

const DECLINED = {
  declined: 'The person declined this, so nothing was done.',
  unanswered: 'The person did not answer, so nothing was done.',
};

/** Decides, in code, which calls of a turn wait for a person. Calls made together are asked about together. */
export class ApprovalPolicy {
  private deletions = 0;
  private undos = 0;
  private batch: { calls: PlannedCall[]; refusals: Promise<PendingRefusal[]> } | undefined;

  constructor(
    private readonly options: () => CallOptions,
    private readonly ask: (question: Omit<Approval, 'approval_id'>) => Promise<Decision>,
  ) {}

  /** Returns undefined if the call may be made, else the reply that the model gets in its place. */
  async check(call: PlannedCall): Promise<Reply | undefined> {
    const { server, tool } = call;
    const isFree =
      server.name === TODO_SERVER ? !DELETING_TOOLS.includes(tool.name) : tool.annotations?.readOnlyHint;
    if (isFree) return undefined;
    const calls: PlannedCall[] = [];
    const batch = (this.batch ??= {
      calls,
      refusals: new Promise(setImmediate).then(() => {
        this.batch = undefined;
        return this.decide(calls);
      }),
    });
    const place = batch.calls.push(call) - 1;
    return (await batch.refusals)[place];
  }

  private async decide(calls: PlannedCall[]): Promise<PendingRefusal[]> {
    const assessments = await Promise.all(calls.map((call) => this.assess(call)));
    const actions = new Map<number, PendingAction>();
    assessments.forEach(({ description, deletions, undos }, index) => {
      if (description === undefined) return;
      // Declined deletions count too, or they could be repeated two at a time.
      this.deletions += deletions ?? 0;
      this.undos += undos ?? 0;
      if ((deletions ?? undos) !== undefined && this.deletions + this.undos <= FREE_DELETIONS) return;
      const { callId, server, tool, args } = calls[index]!;
      actions.set(index, {
        call_id: callId,
        server: server.name,
        tool_name: tool.name,
        arguments: args,
        description,
      });
    });
    const asked = (kind: 'deletions' | 'undos'): number =>
      [...actions.keys()].reduce((sum, index) => sum + (assessments[index]![kind] ?? 0), 0);
    const [todos, undos] = [asked('deletions'), asked('undos')];
    const changes = [...actions.values()].filter(({ server }) => server !== TODO_SERVER).length;
    const summary = [
      todos > 0 && `Delete ${countOf(todos, this.deletions > todos ? 'more todo' : 'todo')}?`,
      undos > 0 && `Undo the last change of ${countOf(undos, 'todo')}?`,
      changes > 0 && `Make ${changes === 1 ? 'this change' : `these ${changes} changes`}?`,
    ];
    let deciding: Promise<Decision> | undefined;
    return assessments.map(async ({ refusal, description, undos }, index) => {
      // A call that the question leaves out does not wait for it, or a no would seem to set it off.
      if (!actions.has(index)) return refusal;
      deciding ??= this.ask({ summary: summary.filter(Boolean).join(' '), actions: [...actions.values()] });
      const decision = await deciding;
      if (decision === 'approved')
        return undos ? this.refuseIfOutdated(calls[index]!, description) : undefined;
      return failedReply(
        new AppError('forbidden', DECLINED[decision], { hint: 'Tell them so, and do not try another way.' }),
      );
    });
  }

  /** What an undo does depends on the todo's last change, which may have become another while the question waited. */
  private async refuseIfOutdated(call: PlannedCall, approved: string | undefined): PendingRefusal {
    if ((await this.assess(call)).description === approved) return undefined;
    return failedReply(
      new AppError('conflict', 'A todo was changed while the question waited, so nothing was undone.', {
        hint: 'Tell the person, and ask what they want now.',
      }),
    );
  }

  private async assess({ server, tool, args }: PlannedCall): Promise<Assessment> {
    const isTodo = server.name === TODO_SERVER;
    const title = `${tool.title ?? tool.name}, on ${server.name}.`;
    const describe = DESCRIPTIONS[tool.name];
    if (describe) {
      const effect = describe(args);
      return { description: effect && `${title}\n${effect}` };
    }
    const { principal } = this.options();
    const reading = PREVIEWS[tool.name];
    if (
      reading &&
      server
        .toolsFor(principal)
        .some(({ name, annotations }) => name === reading.tool && annotations?.readOnlyHint)
    ) {
      const reply = await server.call(reading.tool, reading.arguments(args), this.options());
      const { success, data = {} } = reply.envelope;
      return success
        ? { description: `${title}\n${reading.describe(data, args, principal)}` }
        : { refusal: reply };
    }
    const counted = tool.name === UNDO_TOOL ? 'undos' : 'deletions';
    if (!takesArgument(tool, 'dry_run'))
      return isTodo
        ? {
            description: counted === 'undos' ? title : 'Delete for good.',
            [counted]: Array.isArray(args.ids) ? args.ids.length : 1,
          }
        : { description: title };
    if (args.dry_run === true) return {};
    // The server reads its arguments in many spellings, so it is the one to say what they mean.
    const preview = await server.call(tool.name, { ...args, dry_run: true }, this.options());
    const { success, message, data } = preview.envelope;
    const { effect, results, matched = [] } = DryRun.parse(data);
    if (!success && !results) return { refusal: preview };
    const rows = results?.map((row) => row.effect ?? row.message);
    if (rows && matched.length > rows.length)
      rows.unshift(`The pattern matches ${matched.length}, and only ${rows.length} are described here.`);
    const description = effect ?? rows?.join('\n') ?? message;
    return isTodo
      ? { description, [counted]: results?.length ?? 1 }
      : { description: `${title}\n${description}` };
  }
}
