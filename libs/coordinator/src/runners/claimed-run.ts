import { countOf, type Environment } from '@quarterdeck/base';
import type {
  Blueprint,
  ClaimedRun,
  JsonObject,
  RunReport,
  Worktree,
} from '@quarterdeck/coordinator-protocol';
import { type Kysely, type SelectQueryBuilder, sql, type SqlBool } from 'kysely';
import { findSession } from '../access.js';
import { filledSecrets, fillEnvironment } from '../blueprints/index.js';
import { rightsFor, rightsOfAncestors } from '../rights.js';
import { needsOptions } from '../runs/needs.js';
import { boundsOf } from '../sandboxes/bounds.js';
import { budgetOf, tightestLimits } from '../spending/limits.js';
import { ownSpend, usageOf } from '../spending/spend.js';
import { fromJson } from '../store/documents.js';
import { bytesIn } from '../store/paging.js';
import { type RunRow, type Schema, TURN_PLACE } from '../store/schema.js';
import { runView } from '../store/views.js';
import { planFor } from '../worktrees/plan.js';
import type { KnownRunner } from './known-runners.js';

/**
 * A claim that outgrows a reply would never be read.
 * @limit The prompts that never reached an agent and go along with a resume. The oldest are sent, with a note on the rest.
 */
const MAX_EARLIER_BYTES = 4 * 1024 * 1024;

/** All that a runner needs to carry out a run, but for its token. */
export async function claimedRun(
  db: Kysely<Schema>,
  env: Environment,
  runner: KnownRunner,
  row: RunRow,
): Promise<ClaimedRun> {
  const isResume = row.type === 'resume_session';
  const hasOptions = needsOptions(row.demands);
  const wants_worktree = row.wants_worktree === 1;
  // A plain start is the most common claim, and has nothing to learn from its session.
  const session =
    isResume || hasOptions || wants_worktree ? await findSession(db, row.session_id) : undefined;
  const resumed = isResume ? session : undefined;
  const budget = session && hasOptions ? await budgetOf(db, session) : undefined;
  const ancestors = session?.ask ? await rightsOfAncestors(db, session) : undefined;
  const blueprint = fromJson<Blueprint>(row.blueprint);
  return {
    ...runView(row),
    scope: fromJson<JsonObject>(row.scope),
    resolved_agent_blueprint: blueprint && fillEnvironment(blueprint, env),
    secret_values: blueprint ? filledSecrets(blueprint, env) : undefined,
    traceparent: row.traceparent ?? undefined,
    timeout_seconds: row.timeout_ms / 1000,
    executor_session_id: resumed?.executor_session_id,
    undelivered_parameters:
      resumed && (await (resumed.executor_session_id === null ? earlierParameters : missedMessages)(db, row)),
    wants_worktree,
    worktree: fromJson<Worktree>(resumed?.worktree ?? null),
    worktree_plan:
      session && wants_worktree ? planFor(runner, session.worktree_options, row.blueprint) : undefined,
    merge_target: row.merge_target === null ? undefined : row.merge_target === 1,
    sandbox: session && (await boundsOf(db, session)),
    model: row.model ?? session?.model,
    effort: row.effort ?? session?.effort,
    ask: session?.ask === 1,
    ancestors: ancestors?.map((ancestor) => rightsFor(runner, ancestor)),
    limits: budget?.limited.length ? tightestLimits(...budget.limited) : undefined,
    cost_left_usd: budget?.costLeft,
    // The known part of the cost counts, or a runner that subtracts it from a running total would charge it again.
    usage_before: resumed && usageOf({ ...ownSpend(resumed), unpriced_runs: 0 }),
  };
}

function turnsBefore(
  db: Kysely<Schema>,
  { session_id, place, seq }: Pick<RunRow, 'session_id' | 'place' | 'seq'>,
): SelectQueryBuilder<Schema, 'runs', object> {
  return db
    .selectFrom('runs')
    .where('session_id', '=', session_id)
    .where(sql<SqlBool>`(${TURN_PLACE}, seq) < (${place ?? seq}, ${seq})`);
}

/** The oldest that fit, since the first holds the task, and a note in place of the rest. */
async function earlierParameters(db: Kysely<Schema>, run: RunRow): Promise<JsonObject[]> {
  const earlier = turnsBefore(db, run).orderBy(TURN_PLACE).orderBy('seq');
  const sizes = await earlier.select(bytesIn('parameters')).execute();
  let total = 0;
  const fitting = sizes.filter(({ bytes }, index) => (total += bytes) <= MAX_EARLIER_BYTES || index === 0);
  const runs = await earlier.select('parameters').limit(fitting.length).execute();
  const sent = runs.map(({ parameters }) => fromJson<JsonObject>(parameters));
  return withNoteOn(sizes.length - fitting.length, sent);
}

function withNoteOn(omitted: number, sent: JsonObject[]): JsonObject[] {
  if (omitted === 0) return sent;
  const prompt = `[Left out for their size: ${countOf(omitted, 'further message')}. Say so in your answer.]`;
  return [...sent, { prompt }];
}

/**
 * Callbacks and interrupted messages whose run ended before it reached the agent. Unlike the prompt of a run
 * that failed or was stopped, nobody would send them again.
 */
async function missedMessages(db: Kysely<Schema>, current: RunRow): Promise<JsonObject[]> {
  const missed: { parameters: string; isCallback: boolean }[] = [];
  const callbackResumes = db
    .selectFrom('callbacks')
    .select('resume_run_id')
    .where('parent_session_id', '=', current.session_id);
  for (let later: Parameters<typeof turnsBefore>[1] = current; ;) {
    const run = await turnsBefore(db, later)
      .select(['run_id', 'session_id', 'seq', 'place', 'parameters', 'interrupted_by'])
      // A completed run was delivered, and its report may be large.
      .select(sql<string | null>`case when status <> 'completed' then report end`.as('report'))
      .orderBy(TURN_PLACE, 'desc')
      .orderBy('seq', 'desc')
      .limit(1)
      .executeTakeFirst();
    if (!run || !fromJson<RunReport>(run.report)?.undelivered) break;
    const isCallback = !!(await callbackResumes.where('resume_run_id', '=', run.run_id).executeTakeFirst());
    if (isCallback || run.interrupted_by !== null) missed.unshift({ parameters: run.parameters, isCallback });
    later = run;
  }
  // An outcome has a bounded size, and is never left out.
  let total = 0;
  const fitting = missed.filter(
    ({ parameters, isCallback }) =>
      isCallback || (total += Buffer.byteLength(parameters)) <= MAX_EARLIER_BYTES,
  );
  const sent = fitting.map(({ parameters }) => fromJson<JsonObject>(parameters));
  return withNoteOn(missed.length - fitting.length, sent);
}
