import { isScope, OPERATOR, type Scope, scopeNameOf, UNNAMED_CALLERS } from '@quarterdeck/auth';
import { AppError, clip, splitAtCommas } from '@quarterdeck/base';
import { SERVERS } from '../servers.js';

const refuse = (message: string, hint: string): AppError => new AppError('invalid_input', message, { hint });
const quoted = (text: string): string => JSON.stringify(clip(text, 80));

/** It has no colon, so that no token is taken for an agent or for a provider's user. */
const NAME = /^[\p{L}\p{N}][\p{L}\p{M}\p{N}_.@+-]{0,63}$/u;
const NAME_RULE = 'Use up to 64 letters, digits and _ . @ + -, beginning with a letter or digit.';
const RESERVED = [...UNNAMED_CALLERS, OPERATOR];

export function parseName(given: string): string {
  const name = given.normalize();
  if (!NAME.test(name)) throw refuse(`${quoted(name)} cannot be a token's name.`, NAME_RULE);
  if (!RESERVED.includes(name.toLowerCase())) return name;
  throw refuse(
    `The name ${name} is reserved.`,
    `Choose another. For a token that has the operator's own data, add --owner ${OPERATOR}.`,
  );
}

export function parseOwner(owner: string): string {
  if (/^(oauth|jwt):\P{Cc}{1,255}$/u.test(owner)) return owner;
  if (NAME.test(owner.normalize())) return owner.normalize();
  throw refuse(
    `${quoted(owner)} cannot be an owner.`,
    `Give an owner from \`quarterdeck token list\`, ${OPERATOR}, or oauth:SUBJECT.`,
  );
}

const SERVER_NAMES = SERVERS.map(scopeNameOf);
const SCOPE_RULE = `Scopes: read, write, SERVER:read, SERVER:write, runner and admin. SERVER is one of ${SERVER_NAMES.join(', ')}.`;

export function parseScopes(given: string[] = []): Scope[] {
  const names = [...new Set(given.flatMap((text) => splitAtCommas(text.replaceAll(' ', ','))))];
  if (names.length === 0) throw refuse('A token needs at least one --scope.', SCOPE_RULE);
  return names.map((name) => {
    const server = /^(.*):/.exec(name)?.[1];
    if (isScope(name) && (server === undefined || SERVER_NAMES.includes(server))) return name;
    throw refuse(`${quoted(name)} is not a scope.`, SCOPE_RULE);
  });
}

const DAY_MS = 86_400_000;
const UNIT_MS: Record<string, number> = {
  s: 1000,
  m: 60_000,
  h: 3_600_000,
  d: DAY_MS,
  w: 7 * DAY_MS,
  y: 365 * DAY_MS,
};
/** @limit How far away a named token's `--expires` may lie. A later one is refused. */
const LONGEST_MS = 100 * 365 * DAY_MS;

/** A date means its end, in UTC. */
function momentOf(text: string, now: number): number {
  const [, count, unit = ''] = /^(\d+) ?([smhdwy])$/.exec(text) ?? [];
  if (count) return now + Number(count) * UNIT_MS[unit]!;
  const start = /^\d{4}-\d\d-\d\d$/.test(text) ? Date.parse(text) : NaN;
  // Date.parse would take February 30 for a day in March.
  return start && new Date(start).toISOString().startsWith(text) ? start + DAY_MS - 1 : NaN;
}

/** In epoch milliseconds, or null for never. */
export function parseExpiry(text = 'never', now = Date.now()): number | null {
  if (text === 'never') return null;
  const moment = momentOf(text.trim(), now);
  if (moment > now && moment <= now + LONGEST_MS) return moment;
  throw refuse(
    `--expires ${quoted(text)} is not a time within the next 100 years.`,
    'Give a number with s, m (minutes), h, d, w or y, such as 90d; a date such as 2030-01-31; or never.',
  );
}
