import type { AdditionalDemands, Blueprint, Demands } from '@quarterdeck/coordinator-protocol';
import type { Kysely } from 'kysely';
import { fromJson } from '../store/documents.js';
import type { Schema, SessionRow } from '../store/schema.js';

/** A run's demands, tied to where its session's conversation is kept. */
export function withAffinity(
  demands: string,
  session: Pick<SessionRow, 'hostname' | 'executor_profile'>,
): string {
  const own = fromJson<Demands>(demands);
  return JSON.stringify({
    ...own,
    hostname: session.hostname ?? own.hostname,
    executor_profile: session.executor_profile ?? own.executor_profile,
  });
}

/** No agent has had it. A worktree alone ties it to a machine, but not to a profile or to tags. */
export const isUnplaced = ({ hostname, worktree, executor_profile }: SessionRow): boolean =>
  hostname === null || (worktree !== null && executor_profile === null);

/**
 * An unplaced session still has its first task to do, so what its caller demanded holds
 * unless the resume says otherwise. The blueprint's share is left out, as its file may have been corrected.
 */
export async function demandsOfUnplaced(
  db: Kysely<Schema>,
  { last_run_id }: SessionRow,
  given: AdditionalDemands | null | undefined,
): Promise<AdditionalDemands> {
  const runs = db.selectFrom('runs').select(['demands', 'blueprint']);
  const last = await runs.where('run_id', '=', last_run_id).executeTakeFirst();
  const earlier = fromJson<Demands>(last?.demands ?? null);
  const ofBlueprint = fromJson<Blueprint>(last?.blueprint ?? null)?.demands;
  const single = (key: 'hostname' | 'project_dir' | 'executor_profile'): string | null | undefined =>
    given?.[key] ?? (ofBlueprint?.[key] ? undefined : earlier?.[key]);
  return {
    hostname: single('hostname'),
    project_dir: single('project_dir'),
    executor_profile: single('executor_profile'),
    tags: given?.tags ?? earlier?.tags?.filter((tag) => !ofBlueprint?.tags?.includes(tag)),
  };
}
