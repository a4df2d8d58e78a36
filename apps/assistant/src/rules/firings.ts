import { randomUUID } from 'node:crypto';
import type { Firing, InboxItem } from '@quarterdeck/assistant-wire';
import type { Database } from '@quarterdeck/database';
import { type Kysely, sql, type Transaction } from 'kysely';
import type { AssistantDatabase } from '../database.js';
import { type Ledger, type NewFiring, type Plan, plan, type Sighting } from './plan.js';
import type { Result } from './result.js';
import { actionOf, type Rule } from './rule.js';
import type { CauseRow, FiringRow, RuleTables } from './schema.js';

const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;
/** @limit How long a rule's firing is shown, and the rule leaves alone a todo, session or agent that it made or changed. */
const KEPT_MS = 30 * DAY_MS;
/** @limit Silence of the service that holds a rule's firing, after which the firing is taken up again. */
const LEASE_MS = 20_000;
/** The waits before the second attempt and each further one: eight attempts over about nine hours. */
const RETRY_MS = [2000, 10_000, 60_000, 300_000, HOUR_MS / 2, 2 * HOUR_MS, 6 * HOUR_MS];

const timeIn = (ms: number): string => new Date(Date.now() + ms).toISOString();

/**
 * A process outlives many causes.
 * @limit How long a rule leaves alone a process that it changed.
 */
const PROCESS_EFFECT_MS = HOUR_MS;

const effectMs = (server: string): number => (server === 'supervisord-mcp' ? PROCESS_EFFECT_MS : KEPT_MS);

const isEmpty = ({ firings, changed, ended }: Plan): boolean =>
  firings.length + changed.length + ended.length === 0;

async function readLedger(db: Kysely<RuleTables>): Promise<Ledger> {
  // In this order, a call that ends meanwhile is found among either the awaited or the effects.
  const sent = await db
    .selectFrom('rule_firings')
    .select(['sent_to', 'chain', 'status'])
    .where('due_at', 'is not', null)
    .execute();
  return {
    awaited: sent.flatMap(({ sent_to: server, chain, status }) =>
      server ? { server, chain: JSON.parse(chain) as string[], isRunning: status === 'running' } : [],
    ),
    effects: await db.selectFrom('rule_effects').selectAll().where('expires_at', '>', timeIn(0)).execute(),
    causes: await db.selectFrom('rule_causes').selectAll().execute(),
    recent: await db
      .selectFrom('rule_firings')
      .select(['rule', 'created_at'])
      .where('created_at', '>', timeIn(-DAY_MS))
      .where('status', '!=', 'held_back')
      .execute(),
  };
}

async function insertFiring(trx: Transaction<RuleTables>, firing: NewFiring): Promise<void> {
  const { rule, item, chain, isHeldBack } = firing;
  const [id, now] = [`fir_${randomUUID()}`, timeIn(0)];
  await trx
    .insertInto('rule_causes')
    .values({
      rule: rule.name,
      server: item.server,
      item_id: item.id,
      host: item.host ?? null,
      firing_id: id,
      seen_at: now,
    })
    .execute();
  await trx
    .insertInto('rule_firings')
    .values({
      id,
      rule: rule.name,
      action: actionOf(rule),
      item: JSON.stringify(item),
      chain: JSON.stringify(chain),
      attempts: 0,
      created_at: now,
      updated_at: now,
      ...(isHeldBack
        ? { status: 'held_back', message: 'This rule made or changed it, so it is left to a person.' }
        : { status: 'running', message: 'Started.', due_at: now }),
    })
    .execute();
}

async function recordEffects(
  trx: Transaction<RuleTables>,
  { chain }: FiringRow,
  { server, subjects }: NonNullable<Result['touched']>,
): Promise<void> {
  const expires_at = timeIn(effectMs(server));
  for (const rule of JSON.parse(chain) as string[])
    for (const subject of subjects)
      await trx
        .insertInto('rule_effects')
        .values({ server, subject, rule, expires_at })
        .onConflict((conflict) => conflict.columns(['server', 'subject', 'rule']).doUpdateSet({ expires_at }))
        .execute();
}

/** The record of what rules did. Several services may share it. */
export class Firings {
  constructor(private readonly database: AssistantDatabase) {}

  /** Stores the firings that are due for what was seen. Most rounds have none, and only read. */
  async record(rules: Rule[], sightings: Sighting[]): Promise<Plan> {
    const database = await this.open();
    const planOn = async (db: Kysely<RuleTables>): Promise<Plan> =>
      plan(rules, sightings, await readLedger(db), Date.now());
    const draft = await planOn(database.db);
    if (isEmpty(draft)) return draft;
    return database.write(async (trx) => {
      // SQLite has one writer anyway.
      if (database.kind === 'postgres') await sql`lock table rule_causes in exclusive mode`.execute(trx);
      const decided = await planOn(trx);
      for (const firing of decided.firings) await insertFiring(trx, firing);
      for (const { rule, server, item_id, seen_at, gone_at } of decided.changed)
        await trx
          .updateTable('rule_causes')
          .set({ seen_at, gone_at })
          .where((eb) => eb.and({ rule, server, item_id }))
          .execute();
      for (const { rule, server, item_id } of decided.ended)
        await trx
          .deleteFrom('rule_causes')
          .where((eb) => eb.and({ rule, server, item_id }))
          .execute();
      await trx.deleteFrom('rule_firings').where('created_at', '<', timeIn(-KEPT_MS)).execute();
      await trx.deleteFrom('rule_effects').where('expires_at', '<', timeIn(0)).execute();
      return decided;
    });
  }

  async due(): Promise<FiringRow[]> {
    const { db } = await this.open();
    return db
      .selectFrom('rule_firings')
      .selectAll()
      .where('due_at', '<=', timeIn(0))
      .orderBy('due_at')
      .execute();
  }

  /** Begins the next attempt. Undefined if another service was quicker. */
  async take(firing: FiringRow): Promise<FiringRow | undefined> {
    const change = { status: 'running', attempts: firing.attempts + 1, due_at: timeIn(LEASE_MS) } as const;
    return this.update(firing, change);
  }

  async renew(firing: FiringRow): Promise<void> {
    await this.update(firing, { due_at: timeIn(LEASE_MS) });
  }

  /** Must be stored before anything is sent. False if the firing is no longer this attempt's. */
  async markSent(firing: FiringRow, request: string, touched?: Result['touched']): Promise<boolean> {
    return (await this.update(firing, { request, sent_to: touched?.server ?? null }, touched)) !== undefined;
  }

  /** Gives what was stored: a firing that has had its last attempt is not retried. */
  async finish(firing: FiringRow, result: Result): Promise<FiringRow | undefined> {
    const { status, message, waitMs = 0, hadNoEffect, touched, sessionId = null } = result;
    const delay = status === 'retrying' ? RETRY_MS[firing.attempts - 1] : undefined;
    const isSpent = status === 'retrying' && delay === undefined;
    const change: Partial<FiringRow> = {
      status: isSpent ? (firing.sent_to ? 'unknown' : 'failed') : status,
      message: isSpent ? `${message} That was the last of ${firing.attempts} attempts.` : message,
      session_id: sessionId,
      due_at: delay === undefined ? null : timeIn(Math.max(delay, Math.min(waitMs, HOUR_MS))),
      // An earlier attempt may still have arrived.
      ...(hadNoEffect && !firing.request && { request: null, sent_to: null }),
    };
    return this.update(firing, change, touched);
  }

  /** Undefined once it has ended. */
  async causeOf({ id }: FiringRow): Promise<CauseRow | undefined> {
    const { db } = await this.open();
    return db.selectFrom('rule_causes').selectAll().where('firing_id', '=', id).executeTakeFirst();
  }

  /** Newest first. */
  async list(limit: number): Promise<{ firings: Firing[]; total_count: number }> {
    const { db } = await this.open();
    const all = db.selectFrom('rule_firings');
    const rows = await all.selectAll().orderBy('created_at', 'desc').orderBy('id').limit(limit).execute();
    const { count } = await all.select((eb) => eb.fn.countAll().as('count')).executeTakeFirstOrThrow();
    const firings = rows.map(({ chain: _, request: _request, sent_to: _to, due_at: _due, ...row }) => ({
      ...row,
      item: JSON.parse(row.item) as InboxItem,
      session_id: row.session_id ?? undefined,
    }));
    return { firings, total_count: Number(count) };
  }

  /** Changes an open firing, unless another attempt has begun since it was read. */
  private async update(
    firing: FiringRow,
    change: Partial<FiringRow>,
    touched?: Result['touched'],
  ): Promise<FiringRow | undefined> {
    return (await this.open()).write(async (trx) => {
      if (touched) await recordEffects(trx, firing, touched);
      return trx
        .updateTable('rule_firings')
        .set({ ...change, updated_at: timeIn(0) })
        .where((eb) => eb.and({ id: firing.id, attempts: firing.attempts }))
        .where('due_at', 'is not', null)
        .returningAll()
        .executeTakeFirst();
    });
  }

  private open(): Promise<Database<RuleTables>> {
    return this.database.open();
  }
}
