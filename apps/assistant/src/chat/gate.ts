import type { Approval, PendingAction } from '@quarterdeck/assistant-wire';
import { AppError, countOf } from '@quarterdeck/base';
import type { Reply, ResultRow } from '@quarterdeck/mcp-core';
import { type CallOptions, failure } from '../servers/connection.js';
import { TODO_SERVER } from '../servers/servers.js';
import type { Answer } from './approvals.js';
import { type Offer, takes } from './offers.js';
import { PREVIEWS } from './previews.js';

export interface Intent extends Offer {
  callId: string;
  args: Record<string, unknown>;
}

interface Assessment {
  /** What would happen, in words. Absent when the call needs nobody's yes. */
  description?: string;
  /** For a call that deletes todos: how many. */
  deletions?: number;
  /** The call is known to fail, and this says why. */
  refusal?: Reply;
}

type Verdict = Promise<Reply | undefined>;

/** So many todos may go in one turn unasked. */
const FREE_DELETIONS = 2;

const DECLINED = {
  declined: 'The person declined this, so nothing was done.',
  unanswered: 'The person did not answer, so nothing was done.',
};

/** Decides, in code, which calls of a turn wait for a person. Calls made together are asked about together. */
export class Gate {
  private deletions = 0;
  private batch: { intents: Intent[]; verdicts: Promise<Verdict[]> } | undefined;

  constructor(
    private readonly options: () => CallOptions,
    private readonly ask: (question: Omit<Approval, 'approval_id'>) => Promise<Answer>,
  ) {}

  /** Undefined if the call may be made; else the reply that the model gets in its place. */
  async check(intent: Intent): Promise<Reply | undefined> {
    const { server, tool } = intent;
    const isFree = server.name === TODO_SERVER ? tool.name !== 'delete_todo' : tool.annotations?.readOnlyHint;
    if (isFree) return undefined;
    const intents: Intent[] = [];
    const batch = (this.batch ??= {
      intents,
      verdicts: new Promise(setImmediate).then(() => {
        this.batch = undefined;
        return this.decide(intents);
      }),
    });
    const place = batch.intents.push(intent) - 1;
    return (await batch.verdicts)[place];
  }

  private async decide(intents: Intent[]): Promise<Verdict[]> {
    const assessments = await Promise.all(intents.map((intent) => this.assess(intent)));
    const actions = new Map<number, PendingAction>();
    assessments.forEach(({ description, deletions }, index) => {
      // Declined deletions count too, or they could be repeated two at a time.
      if (
        description === undefined ||
        (deletions !== undefined && (this.deletions += deletions) <= FREE_DELETIONS)
      )
        return;
      const { callId, server, tool, args } = intents[index]!;
      actions.set(index, {
        call_id: callId,
        server: server.name,
        tool_name: tool.name,
        arguments: args,
        description,
      });
    });
    const todos = [...actions.keys()].reduce((sum, index) => sum + (assessments[index]!.deletions ?? 0), 0);
    const changes = [...actions.values()].filter(({ server }) => server !== TODO_SERVER).length;
    const summary = [
      todos > 0 && `Delete ${countOf(todos, this.deletions > todos ? 'more todo' : 'todo')}?`,
      changes > 0 && `Make ${changes === 1 ? 'this change' : `these ${changes} changes`}?`,
    ];
    let answering: Promise<Answer> | undefined;
    return assessments.map(async ({ refusal }, index) => {
      // A call that the question leaves out does not wait for it, or a no would seem to set it off.
      if (!actions.has(index)) return refusal;
      answering ??= this.ask({ summary: summary.filter(Boolean).join(' '), actions: [...actions.values()] });
      const answer = await answering;
      if (answer === 'approved') return undefined;
      return failure(
        new AppError('forbidden', DECLINED[answer], { hint: 'Tell them so, and do not try another way.' }),
      );
    });
  }

  private async assess({ server, tool, args }: Intent): Promise<Assessment> {
    const isTodo = server.name === TODO_SERVER;
    const title = `${tool.title ?? tool.name}, on ${server.name}.`;
    const reading = PREVIEWS[tool.name];
    if (
      reading &&
      server.tools.some(({ name, annotations }) => name === reading.tool && annotations?.readOnlyHint)
    ) {
      const reply = await server.call(reading.tool, reading.arguments(args), this.options());
      const { success, data = {} } = reply.envelope;
      return success ? { description: `${title}\n${reading.describe(data, args)}` } : { refusal: reply };
    }
    if (!takes(tool, 'dry_run'))
      return isTodo
        ? { description: 'Delete for good.', deletions: Array.isArray(args.ids) ? args.ids.length : 1 }
        : { description: title };
    if (args.dry_run === true) return {};
    // The server reads its arguments in many spellings, so it is the one to say what they mean.
    const preview = await server.call(tool.name, { ...args, dry_run: true }, this.options());
    const { success, message, data } = preview.envelope;
    const rows = data?.results as ResultRow[] | undefined;
    if (!success && !rows) return { refusal: preview };
    const lines = rows?.map((row) => row.message) ?? [message.replace(/^Nothing was deleted\. /, '')];
    const description = lines.join('\n').replace(/^Would delete/gm, 'Delete');
    return isTodo ? { description, deletions: lines.length } : { description: `${title}\n${description}` };
  }
}
