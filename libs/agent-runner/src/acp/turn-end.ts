import { isRecord } from '@quarterdeck/base';
import { textAt } from './wire/fields.js';
import type { PromptResponse } from './wire/shapes.js';

const NORMAL_ENDS = new Set(['endturn', 'end', 'stop', 'done', 'completed']);
const EARLY_ENDS = new Map([
  ['maxtokens', "reached its model's token limit. Resume it to go on, or split the task."],
  ['maxturnrequests', 'reached its limit of steps for one turn. Resume it to go on.'],
  ['refusal', 'refused the task. Rephrase it in a new session.'],
  ['cancelled', 'cancelled its turn. Resume it to go on.'],
]);
const NAMES_AN_ERROR = /^errors$|(?:error|failure)(?:_?message)?$/i;
const NO_ERROR = /^(?:|0|none|null|false|no|ok)$/i;
const NAMES_A_LIMIT =
  /rate.?limit|too many requests|quota|credit|billing|exhausted|overloaded|\b(?:error|status|code|http)\W{0,3}429\b/i;
const RESUME = 'Resume it once that is put right.';

/** What the agent did in answer to one prompt. */
export interface PromptRecord {
  response: PromptResponse;
  lastMessage: string;
  /** Whether the agent has said or done anything in the whole turn. */
  hasWorked: boolean;
  /** What it wrote for people, if it stopped after a tool call and without a closing word. */
  outputAtSuddenEnd: string[];
  /** Whether an update said that the turn had failed. */
  hasFailed: boolean;
}

function givenReason({ stopReason, stop_reason }: PromptResponse): string {
  const reason = stopReason ?? stop_reason ?? '';
  return typeof reason === 'string' ? reason : (textAt(reason, 'type') ?? JSON.stringify(reason));
}

/** Agents spell `end_turn` in several ways, or leave it out. */
const reasonOf = (response: PromptResponse): string =>
  (givenReason(response) || 'end_turn')
    .toLowerCase()
    .replace(/[^a-z]/g, '')
    .replace('canceled', 'cancelled');

export const wasCancelled = (response: PromptResponse): boolean => reasonOf(response) === 'cancelled';

/** The texts under fields named like an error. No standard says where in a response a cause goes. */
function errorsIn(value: unknown, isInError = false): string[] {
  if (typeof value === 'string' || typeof value === 'number')
    return [`${value}`.trim()].filter((text) => isInError && !NO_ERROR.test(text));
  if (Array.isArray(value)) return value.flatMap((item) => errorsIn(item, isInError));
  if (!isRecord(value)) return [];
  return Object.entries(value).flatMap(([key, item]) =>
    errorsIn(item, isInError || NAMES_AN_ERROR.test(key)),
  );
}

const sentence = (text: string): string => text.trim().replace(/[^.!?]$/, '$&.');

/** Completes "The agent …" if the prompt did not end well. */
export function problemOf(record: PromptRecord): string | undefined {
  const { response, lastMessage, hasWorked, hasFailed, outputAtSuddenEnd } = record;
  const reason = reasonOf(response);
  const isNormal = NORMAL_ENDS.has(reason);
  const cause = errorsIn(response).join(': ') || (hasFailed && (lastMessage || 'it gave no cause'));
  if (cause) return `failed during its turn: ${sentence(cause)} ${RESUME}`;
  if (isNormal && hasWorked) {
    const isAtLimit = outputAtSuddenEnd.some((line) => NAMES_A_LIMIT.test(line));
    return isAtLimit
      ? `stopped in the middle of its work, at a rate limit or a spent quota. ${RESUME}`
      : undefined;
  }
  // Without a field that names an error, anything in `_meta` may be the cause.
  const meta = JSON.stringify(response._meta ?? {});
  const extra = /limit|exceed|exhaust|credit|billing|\b429\b/i.test(meta) ? ` It added: ${meta}` : '';
  if (isNormal) {
    return `ended its turn without a word or a tool call, as agents do at a rate limit or a spent quota. Check those, and resume it.${extra}`;
  }
  if (extra && reason === 'refusal') return `refused the task. ${RESUME}${extra}`;
  return (
    (EARLY_ENDS.get(reason) ?? `ended its turn with the reason "${givenReason(response)}". ${RESUME}`) + extra
  );
}
