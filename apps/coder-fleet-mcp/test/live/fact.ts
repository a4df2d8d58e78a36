import { ERROR_CODES } from '@quarterdeck/base';
import { FAILURE_CAUSES, STATUSES } from '../../src/agent.js';
import { server } from '../../src/server.js';

/** The only strings that get into a fact as they are. */
const WORDS = new Set<string>([
  ...ERROR_CODES,
  ...STATUSES,
  ...FAILURE_CAUSES,
  ...server.tools.map(({ name }) => name),
  ...['chat', 'task', 'plan', 'question', 'waiting', 'running', 'interrupting', 'requires_action', 'error'],
  ...['/api/v2/chats', '/api/experimental/chats', '/api/v2/tasks', '/api/experimental/tasks'],
  // Why a turn failed.
  ...['generic', 'overloaded', 'rate_limit', 'stream_silence_timeout', 'auth', 'config', 'usage_limit'],
  ...['missing_key', 'provider_disabled', 'content_filter', 'hook_dispatch_failed', 'hook_denied'],
]);

type Value = Fact | string | number | boolean | null | undefined;

function show(value: Value): string {
  if (value instanceof Fact) return value.text;
  if (typeof value === 'number') return String(value);
  if (typeof value === 'boolean') return value ? 'yes' : 'no';
  if (value === null || value === undefined) return 'none';
  return WORDS.has(value) ? value : 'other';
}

/** A sentence that is safe in public: our own words around numbers, flags and known enums. */
class Fact {
  readonly text: string;

  constructor(parts: TemplateStringsArray, values: Value[]) {
    this.text = String.raw({ raw: parts }, ...values.map(show));
  }
}
export type { Fact };

/** @example fact`it is ${agent.status}` */
export const fact = (parts: TemplateStringsArray, ...values: Value[]): Fact => new Fact(parts, values);

/** Thrown to end a check that does not hold. */
export class Verdict extends Error {
  constructor(
    readonly outcome: 'differs' | 'not tried',
    readonly seen: Fact,
  ) {
    super(seen.text);
  }
}

export const differs = (parts: TemplateStringsArray, ...values: Value[]): Verdict =>
  new Verdict('differs', fact(parts, ...values));

export const notTried = (parts: TemplateStringsArray, ...values: Value[]): Verdict =>
  new Verdict('not tried', fact(parts, ...values));
