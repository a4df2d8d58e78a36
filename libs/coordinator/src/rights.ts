import path from 'node:path';
import {
  type AncestorRights,
  type Blueprint,
  Permissions,
  type WorktreeSummary,
} from '@quarterdeck/coordinator-protocol';
import { type Expression, type Kysely, sql, type SqlBool } from 'kysely';
import { isAbove, type TreePosition } from './access.js';
import { sessionNotFound } from './errors.js';
import { fromJson } from './store/documents.js';
import type { Schema } from './store/schema.js';

/** What an agent may do, with the machine that its folder is on. Before it is bound, only its runner is known. */
export interface AgentRights extends AncestorRights {
  hostname: string | null;
  runner_id: string | null;
}

/** The runner that is told of the rights. */
export interface Recipient {
  runner_id: string;
  registration: { hostname: string };
}

/** The deepest session comes first. */
async function rightsWhere(db: Kysely<Schema>, condition: Expression<SqlBool>): Promise<AgentRights[]> {
  const agents = await db
    .selectFrom('sessions')
    .innerJoin('runs', 'runs.run_id', 'sessions.last_run_id')
    .select(['sessions.session_id', 'sessions.project_dir', 'sessions.wants_worktree', 'worktree_summary'])
    .select(['hostname', 'runs.runner_id', 'blueprint', 'sandbox'])
    .where(condition)
    .orderBy('sessions.depth', 'desc')
    .execute();
  return agents.map((agent) => {
    const blueprint = fromJson<Blueprint>(agent.blueprint);
    // A session that works in a worktree has no right to the project itself, even before it has reported one.
    const folder = agent.wants_worktree
      ? fromJson<WorktreeSummary>(agent.worktree_summary)?.path
      : agent.project_dir;
    return {
      session_id: agent.session_id,
      permissions: Permissions.parse(blueprint?.permissions ?? {}),
      folder: folder && path.isAbsolute(folder) ? folder : null,
      servers: Object.keys(blueprint?.mcp_servers ?? {}),
      ...(agent.sandbox !== null && { is_sandboxed: true }),
      hostname: agent.hostname,
      runner_id: agent.runner_id,
    };
  });
}

export async function rightsOf(db: Kysely<Schema>, sessionId: string): Promise<AgentRights> {
  const [rights] = await rightsWhere(db, sql`sessions.session_id = ${sessionId}`);
  if (!rights) throw sessionNotFound(sessionId);
  return rights;
}

/** The parent comes first. */
export const rightsOfAncestors = (db: Kysely<Schema>, session: TreePosition): Promise<AgentRights[]> =>
  rightsWhere(db, isAbove(session));

/** A folder on another machine gives no right to the one of the same name on this runner's. */
export function rightsFor(
  runner: Recipient,
  { hostname, runner_id, ...rights }: AgentRights,
): AncestorRights {
  const isHere =
    hostname === null ? runner_id === runner.runner_id : hostname === runner.registration.hostname;
  return { ...rights, folder: isHere ? rights.folder : null };
}
