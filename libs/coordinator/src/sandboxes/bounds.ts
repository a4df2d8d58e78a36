import type { SandboxBounds, SessionSandbox } from '@quarterdeck/coordinator-protocol';
import type { Kysely } from 'kysely';
import { isAbove } from '../access.js';
import { fromJson } from '../store/documents.js';
import type { Schema, SessionRow } from '../store/schema.js';

/** What binds a session's next turn. Ancestors count as they are now, so that a change reaches their children. */
export async function boundsOf(db: Kysely<Schema>, session: SessionRow): Promise<SandboxBounds | undefined> {
  const own = fromJson<SessionSandbox>(session.sandbox);
  if (session.inherited_sandbox === null) return own ? { own } : undefined;
  const ancestors = await db
    .selectFrom('sessions')
    .select(['depth', 'sandbox'])
    .where(isAbove(session))
    .execute();
  const parent = ancestors.find(({ depth }) => depth === session.depth - 1);
  return {
    own,
    parent: fromJson<SessionSandbox>(parent?.sandbox ?? session.inherited_sandbox),
    above: ancestors
      .filter((ancestor) => ancestor !== parent)
      .flatMap(({ sandbox }) => fromJson<SessionSandbox>(sandbox) ?? []),
  };
}
