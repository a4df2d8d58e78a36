import { spawn } from 'node:child_process';

/** A creation that was under way when the check died has this long to reach Coder. */
const SETTLING_SECONDS = 2;

/**
 * Runs a command if this process ends before it calls the function returned. On Ctrl+C Vitest kills its
 * workers at once, so only another process can clean up.
 */
export function runIfCutShort(command: string[], env: NodeJS.ProcessEnv): () => void {
  // The test run's cleaner ends every process that carries the run's id, as these two variables do.
  const { TEST_RUN_ID: _, PATH: __, ...rest } = env;
  const standby = spawn(
    '/bin/sh',
    ['-c', `read done || { sleep ${SETTLING_SECONDS}; exec "$@"; }`, 'sh', ...command],
    {
      // Its own session keeps it out of reach of Ctrl+C.
      detached: true,
      env: rest,
      stdio: ['pipe', 'ignore', 'ignore'],
    },
  );
  return () => void standby.stdin.end('\n');
}
