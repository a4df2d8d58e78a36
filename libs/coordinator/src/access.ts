import { randomBytes } from 'node:crypto';
import { agentPrincipal, hashOf, hasScope, type Principal } from '@quarterdeck/auth';
import { AppError } from '@quarterdeck/base';
import { RUN_TOKEN_PREFIX } from '@quarterdeck/coordinator-protocol';
import { type Kysely, type RawBuilder, sql, type SqlBool } from 'kysely';
import { sessionNotFound } from './errors.js';
import type { Schema, SessionRow } from './store/schema.js';

export type TreePosition = Pick<SessionRow, 'session_id' | 'root_id' | 'path'>;

/** What decides who may see a session, or one of its runs or requests. */
type Belonging = Pick<SessionRow, 'path' | 'owner'>;

/** A principal as the rules see it. An agent's has the owner and the position of its run token's session. */
export interface Caller extends Principal {
  readonly session?: TreePosition;
  /** The trace that the request belongs to. */
  readonly traceparent?: string;
}

/** It may do everything, to every owner's sessions. */
export const isAdmin = (caller: Caller): boolean => hasScope(caller, 'admin');

export const newRunToken = (): string => RUN_TOKEN_PREFIX + randomBytes(32).toString('base64url');

export async function agentOfToken(db: Kysely<Schema>, token: string): Promise<Caller> {
  const session = await db
    .selectFrom('runs')
    .innerJoin('sessions', 'sessions.session_id', 'runs.session_id')
    .select(['sessions.session_id', 'sessions.root_id', 'sessions.path', 'sessions.owner'])
    .where('token_hash', '=', hashOf(token))
    .executeTakeFirst();
  if (session) return { ...agentPrincipal(session.session_id, token), owner: session.owner, session };
  throw new AppError('authentication', 'This run token is unknown, or its run has ended.', {
    hint: 'A run token works only while its run is active.',
    reason: 'unknown_run_token',
  });
}

/** A person sees what they own, an agent its own session and those below, and an admin all. */
export const maySee = (caller: Caller, { path, owner }: Belonging): boolean =>
  caller.session ? path.startsWith(caller.session.path) : owner === caller.owner || isAdmin(caller);

/** The owners of those of these ids that a session has, or had before it was deleted. */
export async function ownersOf(db: Kysely<Schema>, sessionIds: string[]): Promise<Map<string, string>> {
  if (sessionIds.length === 0) return new Map();
  const rows = await db
    .selectFrom('sessions')
    .select(['session_id', 'owner'])
    .where('session_id', 'in', sessionIds)
    .unionAll(
      db.selectFrom('deleted_sessions').select(['session_id', 'owner']).where('session_id', 'in', sessionIds),
    )
    .execute();
  return new Map(rows.map(({ session_id, owner }) => [session_id, owner]));
}

export const ownerOf = async (db: Kysely<Schema>, sessionId: string): Promise<string | undefined> =>
  (await ownersOf(db, [sessionId])).get(sessionId);

/** The session, if the caller may change it. What a caller may not see does not exist. */
export function requireControl<Row extends TreePosition & Belonging>(
  caller: Caller,
  session: Row | undefined,
): Row {
  if (!session || !maySee(caller, session)) throw sessionNotFound();
  if (session.session_id !== caller.session?.session_id) return session;
  throw new AppError('forbidden', 'An agent may resume, stop and delete its descendants, but not itself.', {
    hint: 'End your turn instead.',
    reason: 'own_session',
  });
}

/**
 * The conditions that limit a list to a person's own rows: none for an admin, or for an agent, whose tree
 * limits it. `isNarrow` says that another condition leaves few rows, so that its index is the one to use.
 */
export function ownedBy(caller: Caller, { isNarrow }: { isNarrow: boolean }): RawBuilder<SqlBool>[] {
  if (caller.session || isAdmin(caller)) return [];
  return [isNarrow ? sql`owner || '' = ${caller.owner}` : sql`owner = ${caller.owner}`];
}

/** A condition on `sessions`. */
export function isBelow({ root_id, path }: TreePosition): RawBuilder<SqlBool> {
  return sql`(sessions.root_id = ${root_id} and sessions.path <> ${path}
    and substr(sessions.path, 1, ${sql.lit(path.length)}) = ${path})`;
}

/** A condition on `sessions`. */
export function isAbove({ root_id, path }: TreePosition): RawBuilder<SqlBool> {
  return sql`(sessions.root_id = ${root_id} and sessions.path <> ${path}
    and substr(cast(${path} as text), 1, length(sessions.path)) = sessions.path)`;
}

export function findSession(db: Kysely<Schema>, sessionId: string): Promise<SessionRow | undefined> {
  return db.selectFrom('sessions').selectAll().where('session_id', '=', sessionId).executeTakeFirst();
}

export async function visibleSession(
  db: Kysely<Schema>,
  caller: Caller,
  sessionId: string,
): Promise<SessionRow> {
  const session = await findSession(db, sessionId);
  if (!session || !maySee(caller, session)) throw sessionNotFound();
  return session;
}
