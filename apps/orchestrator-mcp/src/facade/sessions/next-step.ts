import type { Run, SessionStatus } from '@quarterdeck/coordinator-protocol';

export const AFTER_LIMIT =
  'Its files are kept, and get_agent_session_events has its history. Raise the limit with resume_agent_session on the session that has it.';
export const AFTER_FAILED_CHECK =
  'The work is kept. Call resume_agent_session to say what to fix, or discard_agent_sessions to drop it.';
export const AFTER_FAILED_CHECK_WITHOUT_WORK =
  'No file was changed, so the check fails on the base too. Correct check, or call resume_agent_session to say what to fix.';
export const AFTER_DOUBTFUL_CHANGES = 'Call get_agent_session_changes to review the work.';
export const AFTER_CHANGES = 'Call get_agent_session_changes to review the work, then merge_agent_sessions.';
const AFTER_FAILED_SETUP =
  'The agent never got the task. Correct setup, or copy the files that it lacks, and start or resume a session with that.';

/** What to do about a turn that gave no answer. */
export function nextStep(
  { setup, result, undelivered, demands, type }: Partial<Run>,
  status: SessionStatus,
): string {
  if (setup) return undelivered ? AFTER_FAILED_SETUP : AFTER_FAILED_CHECK;
  const isScript = demands?.executor_type === 'procedural';
  if (undelivered) {
    const repair = status === 'stopped' ? 'To have it done' : 'Once the cause is removed';
    if (isScript) return `The script never ran. ${repair}, start a new session.`;
    return type === 'start_session'
      ? `The agent never got the task, so nothing was done. ${repair}, start a new session. A resume would send the task again, with the same project_dir, worktree and demands.`
      : `The agent never got this turn's prompt. ${repair}, send it again with resume_agent_session, or start a new session for another project_dir or machine.`;
  }
  const output = result?.result_text
    ? ` get_agent_session_events has what it ${isScript ? 'printed' : 'said'}.`
    : '';
  const next = isScript
    ? 'A script cannot be resumed, so start a new session.'
    : 'Continue with resume_agent_session, or start a new session.';
  return `It may have done part of the work.${output} ${next}`;
}
