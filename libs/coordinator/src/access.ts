import { createHash, randomBytes } from 'node:crypto';
import { agentPrincipal, hasScope, type Principal } from '@quarterdeck/auth';
import { AppError } from '@quarterdeck/base';
import { RUN_TOKEN_PREFIX } from '@quarterdeck/coordinator-protocol';
import { type Kysely, type RawBuilder, sql, type SqlBool } from 'kysely';
import { sessionNotFound } from './errors.js';
import type { Schema, SessionRow } from './store/schema.js';

export type TreePosition = Pick<SessionRow, 'session_id' | 'root_id' | 'path'>;

/** A principal as the rules see it. An agent's has the position of the session that its run token speaks for. */
export interface Caller extends Principal {
  readonly session?: TreePosition;
}

/** The operator and the runners, who may do everything. */
export const isOperator = (caller: Caller): boolean => hasScope(caller, 'admin');

export const sha256 = (text: string): string => createHash('sha256').update(text).digest('hex');

export const newRunToken = (): string => RUN_TOKEN_PREFIX + randomBytes(32).toString('base64url');

export async function agentOfToken(db: Kysely<Schema>, token: string): Promise<Caller> {
  const session = await db
    .selectFrom('runs')
    .innerJoin('sessions', 'sessions.session_id', 'runs.session_id')
    .select(['sessions.session_id', 'sessions.root_id', 'sessions.path'])
    .where('token_hash', '=', sha256(token))
    .executeTakeFirst();
  if (session) return { ...agentPrincipal(session.session_id, token), session };
  throw new AppError('authentication', 'This run token is unknown, or its run has ended.', {
    hint: 'A run token works only while its run is active.',
    reason: 'unknown_run_token',
  });
}

export const maySee = (caller: Caller, { path }: TreePosition): boolean =>
  isOperator(caller) || (caller.session !== undefined && path.startsWith(caller.session.path));

/** The session, if the caller may change it. To an agent, what is outside its own tree does not exist. */
export function requireControl<Row extends TreePosition>(caller: Caller, session: Row | undefined): Row {
  if (!session || !maySee(caller, session)) throw sessionNotFound();
  if (session.session_id !== caller.session?.session_id) return session;
  throw new AppError('forbidden', 'An agent may resume, stop and delete its descendants, but not itself.', {
    hint: 'End your turn instead.',
    reason: 'own_session',
  });
}

/** The conditions on `sessions` that limit a list to what the caller may see: none for the operator. */
export function listableBy(caller: Caller): RawBuilder<SqlBool>[] {
  if (isOperator(caller)) return [];
  return [caller.session ? isBelow(caller.session) : sql`1 = 0`];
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
