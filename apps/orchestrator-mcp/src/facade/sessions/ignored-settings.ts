import { RUNNER_SETTINGS } from '@quarterdeck/agent-runner/settings';
import { AppError } from '@quarterdeck/base';
import type { CoordinatorClient } from '@quarterdeck/coordinator-client';
import { SANDBOX_LEVEL } from '@quarterdeck/coordinator-protocol';
import type { FacadeCall } from '../define-tool.js';
import { hasLevel, hasLevelNow, LEVELS, requireLevel } from './api-level.js';
import type { Submission } from './sessions.js';

/**
 * Refuses a run if this machine's settings or blueprint ask for what an older coordinator of ours would drop
 * without a word. It drops those keys from its replies too, so only the files here can tell.
 */
export async function refuseIgnoredSettings(
  coordinator: CoordinatorClient,
  request: Submission,
  { services: { settings }, signal }: FacadeCall,
): Promise<void> {
  if (!(await coordinator.isOurs(signal)) || (await hasLevel(coordinator, SANDBOX_LEVEL, signal))) return;
  const isResume = request.type === 'resume_session';
  const name = isResume
    ? (await coordinator.getSession(request.session_id, signal))?.agent_name
    : request.agent_name;
  const { blueprintLibraryOf } = await import('@quarterdeck/coordinator');
  const blueprint = name ? await blueprintLibraryOf(settings).find(name, { raw: true }) : undefined;

  const { sandbox } = RUNNER_SETTINGS;
  const asker = blueprint?.sandbox ? `the blueprint "${name}"` : settings.get(sandbox) && sandbox.name;
  if (asker && !(await hasLevelNow(coordinator, SANDBOX_LEVEL, signal))) {
    const message = `This coordinator is too old for the sandbox that ${asker} asks for, so nothing was sent.`;
    throw new AppError('not_configured', message, {
      hint: 'To get the sandbox, upgrade the coordinator and its runners.',
      reason: 'sandbox_unavailable',
    });
  }
  const keys = (['copy', 'setup', 'check'] as const).filter((key) => blueprint?.[key]?.length);
  if (request.worktree && keys.length > 0)
    await requireLevel(
      coordinator,
      LEVELS.jobs,
      `would ignore ${keys.join(', ')} in the blueprint "${name}"`,
      signal,
    );
}
