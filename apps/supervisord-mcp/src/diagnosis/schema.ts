import * as z from 'zod';

/** Each `kind` of a diagnosis, and what it means. */
export const KINDS = {
  healthy: 'It is RUNNING and passes its probe.',
  starting: 'It has not yet been up for its `startsecs`.',
  stopping: 'It has had its stop signal.',
  stopped: 'It was stopped or never started. So is one whose command a restart found missing.',
  finished: 'It ended with one of its `exitcodes`.',
  crashed: 'It started, then ended with another status. With a probe, any end counts.',
  crash_at_start: 'It ended before its `startsecs`.',
  flapping:
    'It keeps crashing and being restarted, although it may show RUNNING. A loop of clean exits never flaps.',
  missing_command: 'Its command or interpreter does not exist.',
  not_executable: 'Its user may not execute its command.',
  bad_directory: 'Its working directory cannot be entered.',
  cannot_spawn: 'It never ran, for another reason.',
  killed_after_timeout: 'It ignored its stop signal and got SIGKILL.',
  uncertain: 'The evidence does not tell, and the verdict says why.',
  unresponsive: 'It is RUNNING and fails its probe.',
  running: 'It is RUNNING and has no probe, so whether it works is unknown.',
};
export type Kind = keyof typeof KINDS;

export const Diagnosis = z.object({
  host: z.string().optional(),
  name: z.string(),
  state: z.string(),
  pid: z.int().nullable(),
  kind: z.enum(Object.keys(KINDS) as Kind[]),
  verdict: z.string(),
  exit_status: z.int().nullable(),
  signal: z.string().optional(),
  flapping: z.boolean(),
  restarts: z.int().nullable(),
  restart_interval_seconds: z.int().optional(),
  evidence: z.array(z.string()),
  next_step: z.string().optional(),
  since: z.string().optional(),
  alike: z.array(z.string()).optional(),
});
export type Diagnosis = z.output<typeof Diagnosis>;
