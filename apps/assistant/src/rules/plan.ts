// Decides which rules fire. It does nothing itself, so that the same decision can be made inside a transaction.
import type { InboxItem } from '@quarterdeck/assistant-wire';
import { matchesGlob } from '@quarterdeck/base';
import type { Rule } from './rule.js';
import type { CauseRow, EffectRow } from './schema.js';

/** @limit How long an inbox item must stay away before its return fires a rule again. */
export const GONE_MS = 5000;
/** How often it is stored that an item is still there. */
const SEEN_MS = 5000;
/** An item that began this long after it was last seen is a new one, whose forerunner ended while nobody looked. */
export const UNSEEN_MS = 2 * SEEN_MS + GONE_MS;

/** One server's items at one moment. */
export interface Sighting {
  server: string;
  items: InboxItem[];
  at: number;
  /** Only then does a missing item of that host mean that its cause has gone. */
  isCompleteFor: (host: string | null) => boolean;
}

/** What the database knows. */
export interface Ledger {
  causes: CauseRow[];
  effects: Omit<EffectRow, 'expires_at'>[];
  /** The firings that count against a limit. */
  recent: { rule: string; created_at: string }[];
  /** Calls that may have reached a server, and whose effects are not recorded yet. */
  awaited: { server: string; chain: string[]; isRunning: boolean }[];
}

export interface NewFiring {
  rule: Rule;
  item: InboxItem;
  chain: string[];
  isHeldBack: boolean;
}

export interface Plan {
  firings: NewFiring[];
  /** Causes whose times change. */
  changed: CauseRow[];
  ended: CauseRow[];
  /** By rule: how many items have to wait. */
  waiting: Map<string, number>;
}

const keyOf = (...parts: string[]): string => JSON.stringify(parts);

const matches = ({ when }: Rule, { kind, subject, server }: InboxItem): boolean =>
  when.kind.includes(kind) && (when.server ?? server) === server && matchesGlob(subject, when.subject ?? '*');

function followCauses(causes: CauseRow[], sightings: Sighting[]): Pick<Plan, 'changed' | 'ended'> {
  const [changed, ended]: [CauseRow[], CauseRow[]] = [[], []];
  for (const { server, items, at, isCompleteFor } of sightings) {
    const byId = new Map(items.map((item) => [item.id, item]));
    const time = new Date(at).toISOString();
    for (const cause of causes.filter((each) => each.server === server)) {
      const item = byId.get(cause.item_id);
      const seenAt = Date.parse(cause.seen_at);
      if (item) {
        // The last condition keeps a watched item the same, even if its server's clock is ahead.
        if (Date.parse(item.since ?? '') - seenAt > UNSEEN_MS && at - seenAt > UNSEEN_MS) ended.push(cause);
        else if (cause.gone_at || at - seenAt >= SEEN_MS)
          changed.push({ ...cause, seen_at: time, gone_at: null });
      } else if (!isCompleteFor(cause.host)) continue;
      else if (!cause.gone_at) changed.push({ ...cause, gone_at: time });
      else if (at - Date.parse(cause.gone_at) >= GONE_MS) ended.push(cause);
    }
  }
  return { changed, ended };
}

export function plan(rules: Rule[], sightings: Sighting[], ledger: Ledger, now: number): Plan {
  const known = new Set(ledger.causes.map(({ rule, server, item_id }) => keyOf(rule, server, item_id)));
  const rulesBehind = new Map<string, string[]>();
  for (const { server, subject, rule } of ledger.effects)
    rulesBehind.set(keyOf(server, subject), [...(rulesBehind.get(keyOf(server, subject)) ?? []), rule]);
  // An older sighting may show a cause that another service has since seen to end.
  const items = sightings.filter(({ at }) => now - at < GONE_MS).flatMap((sighting) => sighting.items);
  const firings: NewFiring[] = [];
  const waiting = new Map<string, number>();
  for (const rule of rules) {
    const { name, limit, call } = rule;
    const since = new Date(now - limit.periodMs).toISOString();
    let left =
      limit.count - ledger.recent.filter((each) => each.rule === name && each.created_at > since).length;
    for (const item of items) {
      if (!matches(rule, item) || known.has(keyOf(name, item.server, item.id))) continue;
      // The item may be the result of that call. One that waits for a retry holds up only the rules behind it.
      const isUndecided =
        call &&
        ledger.awaited.some(
          ({ server, chain, isRunning }) => server === item.server && (isRunning || chain.includes(name)),
        );
      const behind = [item.subject, item.root ?? item.subject].flatMap(
        (subject) => rulesBehind.get(keyOf(item.server, subject)) ?? [],
      );
      const isHeldBack = behind.includes(name);
      if (!isUndecided && (isHeldBack || left-- > 0))
        firings.push({ rule, item, chain: [...new Set([...behind, name])], isHeldBack });
      else waiting.set(name, (waiting.get(name) ?? 0) + 1);
    }
  }
  return { firings, waiting, ...followCauses(ledger.causes, sightings) };
}
