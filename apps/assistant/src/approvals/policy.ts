import type { Approval, PendingAction } from '@quarterdeck/assistant-wire';
import { AppError, countOf, listSome } from '@quarterdeck/base';
import type { Reply } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import type { OfferedTool } from '../chat/offered-tools.js';
import { TODO_SERVER } from '../servers/known-servers.js';
import { failedReply } from '../servers/replies.js';
import { takesArgument } from '../servers/takes-argument.js';
import type { CallOptions } from '../servers/tool-server.js';
import { DESCRIPTIONS, PREVIEWS } from './previews.js';

export interface PlannedCall extends OfferedTool {
  callId: string;
  args: Record<string, unknown>;
}

/** What a turn has done to todos, or has asked to. */
export interface Tally {
  /** Each todo that an undo reaches counts as a deletion, since it may be one. */
  deletions: number;
  /** The ids of the todos that were updated. */
  updated: string[];
}

interface Assessment {
  /** What would happen, in words. Absent when the call needs nobody's yes. */
  description?: string;
  /** For a call that deletes todos: how many. */
  deletions?: number;
  /** For an undo: how many todos it reaches. */
  undos?: number;
  /** For an update: the ids of its todos. */
  updated?: string[];
  /** The call is known to fail, and this says why. */
  refusal?: Reply;
}

/** A call that is in neither may be made at once. */
interface Review {
  /** By call id. */
  refusals: Map<string, Reply>;
  question?: Omit<Approval, 'approval_id'>;
}

const Effect = z.object({ effect: z.string().optional().catch(undefined) });
/** A dry run's `data`. Its `effect` says what the real call would do, for the whole call or in each row. */
const DryRun = Effect.extend({
  matched: z.array(z.string()).optional(),
  results: z.array(Effect.extend({ message: z.string() })).optional(),
}).catch({});

/** @limit Todos that one turn may delete or undo. Further ones wait for an approval. */
const FREE_DELETIONS = 2;
/** @limit Todos that one turn may change. Further ones wait for an approval. */
const FREE_UPDATES = 10;

const UNDO_TOOL = 'undo_todo_change';
const UPDATE_TOOL = 'update_todo';
const COUNTED_TOOLS = ['delete_todo', UNDO_TOOL, UPDATE_TOOL];

/** The server takes ids as numbers, as text and as a list in text. */
function assessUpdate({ id, ids, time_zone: _, ...fields }: PlannedCall['args']): Assessment {
  const updated = [...new Set(JSON.stringify([id, ids]).match(/\d+/g))];
  const changes = Object.entries(fields).flatMap(([name, value]) =>
    value === null ? [] : `${name}: ${JSON.stringify(value)}`,
  );
  if (updated.length === 0) return {};
  const which = `Change ${countOf(updated.length, 'todo')} (${listSome(updated, 20)}).`;
  return { updated, description: [which, ...changes].join('\n') };
}

/** Decides, in code, which calls of a turn wait for a person. */
export class ApprovalPolicy {
  constructor(
    private readonly options: () => CallOptions,
    readonly tally: Tally = { deletions: 0, updated: [] },
  ) {}

  /** The calls of one reply are asked about together. */
  async review(calls: PlannedCall[]): Promise<Review> {
    const assessments = await Promise.all(calls.map((call) => this.assess(call)));
    const refusals = new Map<string, Reply>();
    const asked: (Assessment & { action: PendingAction })[] = [];
    calls.forEach(({ callId, server, tool, args }, index) => {
      const assessment = assessments[index]!;
      const { refusal, description } = assessment;
      if (refusal) refusals.set(callId, refusal);
      if (description === undefined || this.countAsFree(assessment)) return;
      const action = {
        call_id: callId,
        server: server.name,
        tool_name: tool.name,
        arguments: args,
        description,
      };
      asked.push({ ...assessment, action });
    });
    if (asked.length === 0) return { refusals };
    const actions = asked.map(({ action }) => action);
    const sum = (kind: 'deletions' | 'undos'): number =>
      asked.reduce((all, each) => all + (each[kind] ?? 0), 0);
    const [deletions, undos] = [sum('deletions'), sum('undos')];
    const updates = new Set(asked.flatMap(({ updated = [] }) => updated)).size;
    const changes = actions.filter(({ server }) => server !== TODO_SERVER).length;
    const todos = (count: number, inTurn: number): string =>
      countOf(count, inTurn > count ? 'more todo' : 'todo');
    const summary = [
      deletions > 0 && `Delete ${todos(deletions, this.tally.deletions - undos)}?`,
      undos > 0 && `Undo the last change of ${countOf(undos, 'todo')}?`,
      updates > 0 && `Change ${todos(updates, this.tally.updated.length)}?`,
      changes > 0 && `Make ${changes === 1 ? 'this change' : `these ${changes} changes`}?`,
    ];
    return { refusals, question: { summary: summary.filter(Boolean).join(' '), actions } };
  }

  /** What an undo does depends on the todo's last change, which may have become another while the question waited. */
  async refuseIfOutdated(call: PlannedCall, approved: string): Promise<Reply | undefined> {
    if (call.tool.name !== UNDO_TOOL || (await this.assess(call)).description === approved) return undefined;
    return failedReply(
      new AppError('conflict', 'A todo was changed while the question waited, so nothing was undone.', {
        hint: 'Tell the person, and ask what they want now.',
      }),
    );
  }

  /** Declined calls count too, or they could be repeated a few todos at a time. */
  private countAsFree({ deletions, undos, updated }: Assessment): boolean {
    const { tally } = this;
    if (updated) return (tally.updated = [...new Set([...tally.updated, ...updated])]).length <= FREE_UPDATES;
    const count = deletions ?? undos;
    return count !== undefined && (tally.deletions += count) <= FREE_DELETIONS;
  }

  private async assess({ server, tool, args }: PlannedCall): Promise<Assessment> {
    const isTodo = server.name === TODO_SERVER;
    if (isTodo ? !COUNTED_TOOLS.includes(tool.name) : tool.annotations?.readOnlyHint) return {};
    if (isTodo && tool.name === UPDATE_TOOL) return assessUpdate(args);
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
