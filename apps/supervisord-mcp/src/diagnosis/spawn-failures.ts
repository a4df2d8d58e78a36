// Why a program never ran.
import type { ProcessInfo } from '@quarterdeck/supervisord-client';
import { endOf } from './endings.js';
import type { Facts } from './facts.js';
import type { Output } from './output.js';
import type { Kind } from './schema.js';

interface SpawnFailure {
  kind: Kind;
  cause: string;
  repair: string;
  /** In the daemon's words, unmasked. */
  error: string;
}

/** The daemon adds this to a program's log, after the line that has the cause. */
export const NOT_SPAWNED = 'supervisor: child process was not spawned';

const SPAWN_FAILURES: [RegExp, Kind, string, string][] = [
  [
    /^can't find command/,
    'missing_command',
    'its command does not exist',
    "Install it or correct command= (the daemon's PATH counts, not your shell's)",
  ],
  [
    /^couldn't exec .*: ENOENT$/,
    'missing_command',
    'its command, or the interpreter on its #! line, does not exist',
    'Check the #! line (also for a CRLF ending) and give command= an absolute path',
  ],
  [
    /^command at .* is (not executable|a directory)$|^no permission to run|^couldn't exec .*: (EACCES|ENOEXEC)$/,
    'not_executable',
    'its command is not executable',
    'Make command= a program or #! script that its user may execute (chmod +x)',
  ],
  [
    /^couldn't chdir/,
    'bad_directory',
    'its working directory cannot be entered',
    'Create the directory, open it to its user or correct directory=',
  ],
];

export function spawnFailureOf(facts: Facts, output: Output): SpawnFailure | undefined {
  const lines = output.lines.map(({ text }) => text);
  const error = daemonSpawnError(facts.process) ?? childSpawnError(facts, lines);
  if (!error) return undefined;
  const known = SPAWN_FAILURES.find(([shape]) => shape.test(error));
  const [, kind = 'cannot_spawn', cause = 'it cannot be spawned', repair = 'Remove that cause'] = known ?? [];
  return { kind, cause, repair, error };
}

function daemonSpawnError({ spawnError, couldNotSpawn }: ProcessInfo): string | undefined {
  return couldNotSpawn ? spawnError : undefined;
}

/** What fails between fork and exec is told only in the program's log, and ends with status 127. */
function childSpawnError(facts: Facts, output: string[]): string | undefined {
  const { status = 127, signal } = endOf(facts);
  if (status !== 127 || signal || output.at(-1) !== NOT_SPAWNED) return;
  return /supervisor: (.*)$/.exec(output.at(-2) ?? '')?.[1];
}
