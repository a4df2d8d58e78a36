import type { Firing } from '@quarterdeck/assistant-wire';
import type { Migration } from '@quarterdeck/database';
import { sql } from 'kysely';

/** A rule has fired for this item. The row lasts as long as the cause does. */
export interface CauseRow {
  rule: string;
  server: string;
  item_id: string;
  host: string | null;
  firing_id: string;
  /** When the item was last there, to within a few seconds. */
  seen_at: string;
  /** Since when the item has been missing. */
  gone_at: string | null;
}

export interface FiringRow extends Pick<
  Firing,
  'id' | 'rule' | 'action' | 'status' | 'message' | 'attempts'
> {
  /** The InboxItem, as JSON. */
  item: string;
  /** The names of the rules that led to this firing, its own included, as JSON. */
  chain: string;
  /** The arguments or the webhook's body, from the moment that they may have arrived. A repeat sends the same. */
  request: string | null;
  /** The server that may have received the call. */
  sent_to: string | null;
  session_id: string | null;
  /** When any service may take it up. Null once it is over. Whoever works on it keeps moving this ahead. */
  due_at: string | null;
  created_at: string;
  updated_at: string;
}

/** This rule's firing made or changed that subject, directly or through other rules. */
export interface EffectRow {
  server: string;
  subject: string;
  rule: string;
  expires_at: string;
}

export interface RuleTables {
  rule_causes: CauseRow;
  rule_firings: FiringRow;
  rule_effects: EffectRow;
}

export const createRuleTables: Migration['up'] = async (db) => {
  for (const statement of [
    `create table rule_causes (rule text not null, server text not null, item_id text not null,
      host text, firing_id text not null, seen_at text not null, gone_at text, primary key (rule, server, item_id))`,
    `create table rule_firings (id text primary key, rule text not null, action text not null, status text not null,
      message text not null, attempts integer not null, item text not null, chain text not null, request text,
      sent_to text, session_id text, due_at text, created_at text not null, updated_at text not null)`,
    'create index rule_firings_by_time on rule_firings (created_at)',
    'create index rule_firings_due on rule_firings (due_at) where due_at is not null',
    `create table rule_effects (server text not null, subject text not null, rule text not null,
      expires_at text not null, primary key (server, subject, rule))`,
  ]) {
    await sql.raw(statement).execute(db);
  }
};
