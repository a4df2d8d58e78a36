import { createHash, randomBytes } from 'node:crypto';
import { RUN_TOKEN_PREFIX } from '@quarterdeck/coordinator-protocol';
import { type Kysely, type RawBuilder, sql, type SqlBool } from 'kysely';
import { HttpRefusal } from './refusal.js';
import type { Schema, SessionRow } from './store/schema.js';

export type TreePosition = Pick<SessionRow, 'session_id' | 'root_id' | 'path'>;

/** The session that a run token speaks for. Undefined for the operator, who may do everything. */
export type Actor = TreePosition | undefined;

export const sha256 = (text: string): string => createHash('sha256').update(text).digest('hex');

export const newRunToken = (): string => RUN_TOKEN_PREFIX + randomBytes(32).toString('base64url');

export async function actorOfToken(db: Kysely<Schema>, token: string): Promise<TreePosition> {
  const actor = await db
    .selectFrom('runs')
    .innerJoin('sessions', 'sessions.session_id', 'runs.session_id')
    .select(['sessions.session_id', 'sessions.root_id', 'sessions.path'])
    .where('token_hash', '=', sha256(token))
    .executeTakeFirst();
  if (!actor) throw new HttpRefusal(403, 'This run token is unknown, or its run has ended.');
  return actor;
}

export const maySee = (actor: Actor, session: TreePosition): boolean =>
  !actor || session.path.startsWith(actor.path);

/** The session, if the actor may change it. To an agent, what is outside its own tree does not exist. */
export function controlled<Row extends TreePosition>(actor: Actor, session: Row | undefined): Row {
  if (!session || !maySee(actor, session)) throw new HttpRefusal(404, 'Session not found');
  if (session.session_id === actor?.session_id) {
    throw new HttpRefusal(403, {
      error: 'forbidden',
      message: 'An agent may resume, stop and delete its descendants, but not itself.',
      hint: 'End your turn instead.',
    });
  }
  return session;
}

/** A condition on `sessions`. */
export function isBelow({ root_id, path }: TreePosition): RawBuilder<SqlBool> {
  return sql`(sessions.root_id = ${root_id} and sessions.path <> ${path}
    and substr(sessions.path, 1, ${sql.lit(path.length)}) = ${path})`;
}

export function findSession(db: Kysely<Schema>, sessionId: string): Promise<SessionRow | undefined> {
  return db.selectFrom('sessions').selectAll().where('session_id', '=', sessionId).executeTakeFirst();
}

export async function visibleSession(
  db: Kysely<Schema>,
  actor: Actor,
  sessionId: string,
): Promise<SessionRow> {
  const session = await findSession(db, sessionId);
  if (!session || !maySee(actor, session)) throw new HttpRefusal(404, 'Session not found');
  return session;
}
