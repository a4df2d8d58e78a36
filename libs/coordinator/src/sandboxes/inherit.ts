import { AppError } from '@quarterdeck/base';
import type { Blueprint, Demands, SessionSandbox } from '@quarterdeck/coordinator-protocol';
import type { Kysely } from 'kysely';
import { fromJson } from '../store/documents.js';
import type { Schema } from '../store/schema.js';

/** The sandbox that a new child of this session is held to, if any. Call it with the tree locked. */
export async function inheritSandbox(
  db: Kysely<Schema>,
  parentId: string,
): Promise<SessionSandbox | undefined> {
  const { sandbox, inherited_sandbox, blueprint } = await db
    .selectFrom('sessions')
    .innerJoin('runs', 'runs.run_id', 'sessions.last_run_id')
    .select(['sandbox', 'inherited_sandbox', 'blueprint'])
    .where('sessions.session_id', '=', parentId)
    .executeTakeFirstOrThrow();
  if (sandbox === null && fromJson<Blueprint>(blueprint)?.sandbox) {
    throw new AppError('conflict', `Session ${parentId} has no sandbox yet for a child to inherit.`, {
      hint: 'Start the child once that session has begun to work, or start it without a parent.',
      reason: 'sandbox_inherited',
    });
  }
  return fromJson<SessionSandbox>(sandbox ?? inherited_sandbox) ?? undefined;
}

/** A child's demands, tied to the only machine on which its parent may write. */
export function onMachineOf({ hostname }: SessionSandbox, demands: string): string {
  const own = fromJson<Demands>(demands);
  if ((own.hostname ?? hostname) === hostname) return JSON.stringify({ ...own, hostname });
  throw new AppError(
    'forbidden',
    `A child of a sandboxed session must work on ${hostname}, and this one demands ${own.hostname}.`,
    { hint: 'Choose a blueprint that can run there, or leave it to a person.', reason: 'sandbox_inherited' },
  );
}
