import {
  AppError,
  type Settings,
  type SettingSpec,
  clip,
  mapStrings,
  maskUrlPasswords,
  type Redactor,
  stripTerminalEscapes,
} from '@quarterdeck/base';
import * as z from 'zod';
import { READS, type Tool, type ToolContext } from '../tools/define-tool.js';
import { ok, type Outcome } from '../tools/outcome.js';
import { pageOutput } from '../tools/paging.js';
import { type Reply, toReply } from '../tools/reply.js';

export const ATTENTION_URI = 'quarterdeck://attention';

/** @limit Items in one page of quarterdeck://attention. The rest follow by `?offset=`. */
const MAX_ITEMS = 1000;
/** @limit Characters in an inbox item's summary. A longer one is cut. */
const MAX_SUMMARY_LENGTH = 300;
const MAX_TITLE_LENGTH = 200;
const URGENCIES = ['high', 'normal', 'low'] as const;

/** One cause that needs a person. */
export const AttentionItem = z.object({
  id: z.string().describe('Unique within its server, and the same for as long as the cause lasts.'),
  kind: z.string().describe("One of the `attention_kinds` in the server's `--manifest`."),
  urgency: z.enum(URGENCIES),
  subject: z.string().describe("What the server's tools take to reach this one thing."),
  title: z.string().optional(),
  summary: z.string().describe('One masked line. It may quote a log or an agent.'),
  since: z.string().nullable().describe('When the cause began, in ISO 8601; null if that is not known.'),
  next: z
    .object({ tool: z.string(), arguments: z.record(z.string(), z.unknown()) })
    .describe('A call that shows more, and changes nothing.'),
  host: z.string().optional(),
  owner: z.string().optional(),
  reference: z.string().optional(),
  root: z.string().optional().describe("A session's oldest ancestor."),
  request_id: z.string().optional().describe('For `answer_agent_request`.'),
  request_kind: z.enum(['permission', 'question']).optional(),
});
export type AttentionItem = z.output<typeof AttentionItem>;

/** The text of the resource. */
export const AttentionPage = z.object({
  items: z.array(AttentionItem),
  ...pageOutput,
  problems: z
    .array(z.object({ message: z.string(), hint: z.string(), host: z.string().optional() }))
    .optional()
    .describe("Why items may be missing; with a `host`, only that one's."),
});
export type AttentionPage = z.output<typeof AttentionPage>;

/** All that needs a person on one server, in any order. */
export type AttentionList = Pick<AttentionPage, 'items' | 'problems'>;

/** How a server fills `quarterdeck://attention`. */
export interface Attention<Services> {
  /** The server's list tool. The resource is offered to whoever may call that. */
  tool: string;
  kinds: readonly string[];
  /** It is polled, so it must be cheap. A summary that quotes a log must come masked by shape, and uncut. */
  read(context: ToolContext<Services>): Promise<AttentionList>;
}

type Ranked = Pick<AttentionItem, 'id' | 'urgency' | 'since'>;

const startOf = ({ since }: Ranked): number => (since === null ? Number.MAX_SAFE_INTEGER : Date.parse(since));

/** The most urgent first, then the oldest. The id breaks ties, so that pages follow on from each other. */
export function byUrgency(a: Ranked, b: Ranked): number {
  return (
    URGENCIES.indexOf(a.urgency) - URGENCIES.indexOf(b.urgency) ||
    (a.since === b.since ? 0 : startOf(a) - startOf(b)) ||
    Number(a.id > b.id) - Number(a.id < b.id)
  );
}

/** The reading in the form of a tool, so that the runtime can run it. It is never listed or called by name. */
export function attentionTool<Services>(attention: Attention<Services>): Tool<Services> {
  return {
    name: 'attention',
    title: 'What needs a person',
    description: 'What needs a person, most urgent first, each with a next step.',
    input: z.object({ offset: z.int().min(0).default(0) }),
    output: AttentionPage,
    annotations: READS,
    async handler(input, context) {
      const offset = input.offset as number;
      const { items, problems = [] } = await attention.read(context);
      const end = offset + MAX_ITEMS;
      return ok('Read.', {
        items: [...items].sort(byUrgency).slice(offset, end),
        total_count: items.length,
        ...(end < items.length && { next_offset: end }),
        ...(problems.length > 0 && { problems }),
      });
    },
  };
}

/**
 * Readers pass over a server that is `not_configured`. So that code is kept for one that nobody has set up,
 * and one that is set up wrongly, or was given a secret and no address, is `unavailable`.
 */
export function attentionError(error: AppError, own: readonly SettingSpec[], settings: Settings): AppError {
  if (error.code !== 'not_configured') return error;
  const isUnused = error.reason === 'not_set' && !own.some((spec) => spec.secret && settings.originOf(spec));
  return isUnused
    ? error
    : new AppError('unavailable', error.message, { hint: error.hint, retryable: false });
}

/** Programs read this reply, so it is bounded by its count of items and not by a model's context. */
export function toAttentionReply(outcome: Outcome<Record<string, unknown>>, redactor: Redactor): Reply {
  if (outcome.error) return toReply(outcome, redactor);
  const data = mapStrings(redactor.maskFields(outcome.data as AttentionPage), stripTerminalEscapes);
  const oneLine = (text: string, maxLength: number): string =>
    clip(text.replace(/\s+/g, ' ').trim(), maxLength);
  for (const item of data.items) {
    item.summary = oneLine(item.summary, MAX_SUMMARY_LENGTH);
    item.title &&= oneLine(item.title, MAX_TITLE_LENGTH);
  }
  for (const problem of data.problems ?? []) problem.message = maskUrlPasswords(problem.message);
  return { envelope: { ...outcome, success: true, data }, text: JSON.stringify(data) };
}

/** A summary may hold figures that always move, and those are no news. */
export function attentionFingerprint({ items, total_count, problems = [] }: AttentionPage): unknown {
  return [total_count, problems.length, items.map(({ id, urgency }) => `${urgency} ${id}`).sort()];
}
