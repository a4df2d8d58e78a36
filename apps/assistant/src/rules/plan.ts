// Decides which rules fire. It does nothing itself, so that the same decision can be made inside a transaction.
import type { InboxItem } from '@quarterdeck/assistant-wire';
import { matchesGlob } from '@quarterdeck/base';
import type { Rule } from './rule.js';
import type { CauseRow, EffectRow } from './schema.js';

/** An item must stay away this long before its return counts as a new cause. */
export const GONE_MS = 5000;

/** One server's items at one moment. */
export interface Sighting {
  server: string;
  items: InboxItem[];
  at: number;
  /** Only then does a missing item mean that its cause has gone. */
  isComplete: boolean;
}

/** What the database knows. */
export interface Ledger {
  causes: CauseRow[];
  effects: Omit<EffectRow, 'expires_at'>[];
  /** The firings that count against a limit. */
  recent: { rule: string; created_at: string }[];
  /** Servers that may have got a rule's call whose effects are not recorded yet. */
  awaited: string[];
}

export interface NewFiring {
  rule: Rule;
  item: InboxItem;
  chain: string[];
  isHeldBack: boolean;
}

export interface Plan {
  firings: NewFiring[];
  /** Causes whose `gone_at` changes. */
  changed: CauseRow[];
  ended: CauseRow[];
  /** By rule: how many items its limit holds up. */
  waiting: Map<string, number>;
}

const keyOf = (...parts: string[]): string => JSON.stringify(parts);

const matches = ({ when }: Rule, { kind, subject, server }: InboxItem): boolean =>
  when.kind.includes(kind) && (when.server ?? server) === server && matchesGlob(subject, when.subject ?? '*');

function followCauses(causes: CauseRow[], sightings: Sighting[]): Pick<Plan, 'changed' | 'ended'> {
  const [changed, ended]: [CauseRow[], CauseRow[]] = [[], []];
  for (const { server, items, at, isComplete } of sightings) {
    const ids = new Set(items.map(({ id }) => id));
    for (const cause of causes.filter((each) => each.server === server)) {
      if (ids.has(cause.item_id)) {
        if (cause.gone_at) changed.push({ ...cause, gone_at: null });
      } else if (!isComplete) continue;
      else if (!cause.gone_at) changed.push({ ...cause, gone_at: new Date(at).toISOString() });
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
      // The item may be the result of that call.
      if (call && ledger.awaited.includes(item.server)) continue;
      const behind = [item.subject, item.root ?? item.subject].flatMap(
        (subject) => rulesBehind.get(keyOf(item.server, subject)) ?? [],
      );
      const isHeldBack = behind.includes(name);
      if (isHeldBack || left-- > 0)
        firings.push({ rule, item, chain: [...new Set([...behind, name])], isHeldBack });
      else waiting.set(name, (waiting.get(name) ?? 0) + 1);
    }
  }
  return { firings, waiting, ...followCauses(ledger.causes, sightings) };
}
