import fs from 'node:fs';
import { findProgram, type Redactor, waitAtMost, withinTime } from '@quarterdeck/base';
import type { CommandResult } from '@quarterdeck/coordinator-protocol';
import type { ProcessGroups } from '../processes/process-groups.js';
import type { Sandbox } from '../sandbox/sandbox.js';
import { RelevantOutput } from './relevant-output.js';

/** How long a pipe may stay open after the exit, held by something that the command left running. */
const DRAIN_MS = 1000;
const MAX_NAMED_LENGTH = 200;

export interface Shell {
  groups: ProcessGroups;
  environment: Record<string, string>;
  redactor: Pick<Redactor, 'mask'>;
  signal: AbortSignal;
  sandbox?: Sandbox;
}

/** Runs a set-up or a check, and ends whatever it leaves running. It rejects only if it is cancelled or cannot start. */
export async function runCommand(
  { command, cwd, seconds }: { command: string; cwd: string; seconds: number },
  { groups, environment, redactor, signal, sandbox }: Shell,
): Promise<CommandResult> {
  signal.throwIfAborted();
  if (sandbox) sandbox.makeFolder(cwd);
  else fs.mkdirSync(cwd, { recursive: true });
  // A policy reads commands as bash does, and other shells split some of them differently.
  const bash = findProgram('bash', environment.PATH) ?? '/bin/bash';
  const env = { ...(sandbox?.environment ?? environment), PWD: cwd };
  // Its input is a socket, so bash would take us for sshd and read ~/.bashrc, which may export what we withhold.
  const group = await (sandbox ?? groups).start([bash, '--norc', '-c', `exec 2>&1; ${command}`], cwd, env);
  const { child } = group;
  const output = new RelevantOutput();
  child.stdin.end();
  // A syntax error is printed before the two streams are joined.
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk: Buffer) => output.push(chunk));
  const closed = new Promise((resolve) => child.once('close', resolve));
  const exited = new Promise<number | string>((resolve) =>
    child.once('exit', (code, ended) => resolve(code ?? String(ended))),
  );
  let status: number | string | undefined;
  try {
    status = await withinTime({ ms: seconds * 1000, signal }, () => exited);
    if (status !== undefined) await waitAtMost(closed, DRAIN_MS);
  } finally {
    if (status === undefined) group.adoptDescendants();
    await group.end();
  }
  const cause = status ?? `its time limit of ${seconds} s`;
  if (typeof cause === 'string') output.push(Buffer.from(`\n[It was ended by ${cause}.]`));
  return {
    command,
    passed: status === 0,
    exit_status: typeof status === 'number' ? status : null,
    ...(status === undefined && { timed_out: true }),
    output: output.text((text, maxLength) => redactor.mask(text, { byShape: true, maxLength })),
  };
}

/** @example 'The check `npm test` failed with exit status 1' */
export function describeFailure(what: 'set-up' | 'check', result: CommandResult): string {
  const { command, exit_status, timed_out } = result;
  const ended = timed_out
    ? 'was ended at its time limit, which check_timeout_seconds raises'
    : 'was ended by a signal';
  const named = command.length > MAX_NAMED_LENGTH ? '' : ` \`${command}\``;
  return `The ${what}${named} ${exit_status === null ? ended : `failed with exit status ${exit_status}`}`;
}
