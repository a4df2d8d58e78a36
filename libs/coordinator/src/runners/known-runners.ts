import { AppError } from '@quarterdeck/base';
import type { Demands, Registration } from '@quarterdeck/coordinator-protocol';
import type { Kysely } from 'kysely';
import { runnerMatches } from '../blueprints/index.js';
import { whyUnable } from '../runs/needs.js';
import type { Limits } from '../settings.js';
import { fromJson } from '../store/documents.js';
import type { RunnerRow, Schema } from '../store/schema.js';

export type KnownRunner = Omit<RunnerRow, 'registration'> & { registration: Registration };

export interface RunnerIdentity {
  runner_id: string;
  instance_id?: string | null;
}

export const toKnownRunner = (row: RunnerRow): KnownRunner => ({
  ...row,
  registration: fromJson<Registration>(row.registration),
});

export async function loadRunners(db: Kysely<Schema>): Promise<KnownRunner[]> {
  return (await db.selectFrom('runners').selectAll().orderBy('registered_at').execute()).map(toKnownRunner);
}

export const isStale = ({ staleMs }: Limits, runner: KnownRunner): boolean =>
  Date.now() - runner.last_seen_at > staleMs;

export const canTake = (runner: KnownRunner, demands: string): boolean =>
  !runner.leaving &&
  runnerMatches(runner.registration, fromJson<Demands>(demands)) &&
  !whyUnable(runner.registration, demands);

const unknownRunner = (): AppError =>
  new AppError('authentication', 'Runner not registered', {
    hint: 'Register again.',
    reason: 'unknown_runner',
  });

/** Refuses a caller that is not registered, or whose place a newer process has taken. */
export function checkRunner<Row extends Pick<RunnerRow, 'instance_id'>>(
  row: Row | undefined,
  { instance_id }: RunnerIdentity,
): Row {
  if (!row) throw unknownRunner();
  if (!instance_id || instance_id === row.instance_id) return row;
  throw new AppError('conflict', 'Another process has registered as this runner and taken its place.', {
    hint: 'Give each runner on a machine its own project folder or profile.',
    reason: 'duplicate_runner',
  });
}

export async function requireRunner(db: Kysely<Schema>, identity: RunnerIdentity): Promise<RunnerRow> {
  const query = db.selectFrom('runners').selectAll().where('runner_id', '=', identity.runner_id);
  return checkRunner(await query.executeTakeFirst(), identity);
}
