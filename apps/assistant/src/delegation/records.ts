// What the assistant reads of todos and of the sessions that work on them.
import { AppError } from '@quarterdeck/base';
import type { Reply } from '@quarterdeck/mcp-core';
import type { CallOptions, ToolServer } from '../servers/tool-server.js';

export interface TodoRow {
  title: string;
  description: string | null;
  status: string;
  created_at: string;
  /** Absent for the caller's own. */
  owner?: string;
}

export interface SessionRow {
  session_id: string;
  status: string;
  created_at: string;
  parent_session_id: string | null;
  project_dir?: string | null;
  reference?: string;
  owner?: string;
  worktree?: { removed: boolean; merged_commit?: string; merged_at?: string };
}

export const referenceTo = (id: number | '*'): string => `todo:${id}`;

export const todoIdOf = ({ reference = '' }: SessionRow): number | undefined =>
  Number(/^todo:(\d{1,15})$/.exec(reference)?.[1]) || undefined;

/** Throws a failed call's error. */
export async function dataOf<Data>(call: Promise<Reply>): Promise<Data> {
  const { data, error } = (await call).envelope;
  if (error) throw new AppError(error.code, error.message, error);
  return data as Data;
}

/** One page, newest first. A child session is left out: an agent chose its reference, and it merges into its parent. */
export async function sessionsOfTodos(
  orchestrator: ToolServer,
  filter: { reference: string; merged_since?: string; offset?: number },
  options: CallOptions,
): Promise<{ sessions: SessionRow[]; next_offset?: number }> {
  const { sessions, next_offset } = await dataOf<{ sessions: SessionRow[]; next_offset?: number }>(
    orchestrator.call('list_agent_sessions', filter, options),
  );
  return { sessions: sessions.filter(({ parent_session_id }) => !parent_session_id), next_offset };
}
