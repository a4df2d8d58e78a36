import { createHash } from 'node:crypto';
import path from 'node:path';
import { OPERATOR } from '@quarterdeck/auth';
import { AppError } from '@quarterdeck/base';
import { newId, type RunRequest } from '@quarterdeck/coordinator-protocol';
import { identityOn } from '../acting.js';
import { runTokenOf } from '../caller.js';
import type { FacadeCall } from '../define-tool.js';
import { worktreeArgumentsOf } from './api-level.js';
import type { Sessions } from './sessions.js';

type Start = Omit<RunRequest, 'type'>;

/** Throws if a start without a worktree has arguments that only a worktree can honour. */
export function checkWorktreeArguments(start: Start): void {
  const misplaced = start.worktree ? [] : worktreeArgumentsOf(start);
  if (misplaced.length === 0) return;
  throw new AppError(
    'invalid_input',
    `Only a session with a worktree takes ${misplaced.join(', ')}, so nothing was sent.`,
    {
      hint: 'Pass worktree: true as well, or do without.',
    },
  );
}

/** Where a new session works: its folder, and for an agent's child also the machine that has that folder. */
export function placeOf(
  { project_dir, additional_demands: demands }: Start,
  context: FacadeCall,
): Pick<Start, 'project_dir' | 'additional_demands'> {
  const { folder, hostname } = resolveFolder(project_dir || demands?.project_dir || undefined, context);
  return {
    project_dir: folder,
    additional_demands: hostname ? { ...demands, hostname: demands?.hostname ?? hostname } : demands,
  };
}

/** A folder is relative to where the caller works, which the runner that takes the run cannot know. */
function resolveFolder(
  folder: string | undefined,
  context: FacadeCall,
): { folder?: string; hostname?: string } {
  const { placeChild } = context.services;
  const token = runTokenOf(context);
  if (token) return placeChild?.(token, folder) ?? { folder };
  const defaultProjectDir = context.services.defaultProjectDir?.();
  // The runner expands a `~`.
  if (!defaultProjectDir || /^~($|\/)/.test(folder ?? '')) return { folder };
  return { folder: path.resolve(defaultProjectDir, folder ?? '.') };
}

/**
 * The facade chooses a session's id, so that the session can be found even if the coordinator's reply is lost.
 * With an idempotency key the id is the same for each repeat, and different for each caller.
 */
export async function sessionIdFor(
  { idempotency_key: key, parent_session_id: parentId }: Start,
  { coordinator }: Sessions,
  signal: AbortSignal,
): Promise<string> {
  if (!key) return newId('ses');
  const { owner } = await identityOn(coordinator, signal);
  // The operator's ids are those that an older version chose.
  const parts = owner === OPERATOR ? [parentId, key] : [parentId, key, owner];
  const digest = createHash('sha256').update(JSON.stringify(parts));
  return `ses_${digest.digest('hex').slice(0, 12)}`;
}
