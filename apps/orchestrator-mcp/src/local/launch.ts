import { type ChildProcess, spawn } from 'node:child_process';
import fs from 'node:fs';
import { AppError, messageOf, parseJson, type Settings, sleep, waitAtMost } from '@quarterdeck/base';
import { ErrorSchema } from '@quarterdeck/mcp-core';
import { filesIn, readPidFile } from './files.js';
import { environmentFor } from './process-settings.js';
import { programFile } from './program.js';

/** @limit The local coordinator's `coordinator.log`. At a start, a larger one becomes `coordinator.log.1`. */
const MAX_LOG_BYTES = 5 * 1024 * 1024;

function openLog(file: string): number {
  if ((fs.statSync(file, { throwIfNoEntry: false })?.size ?? 0) > MAX_LOG_BYTES)
    fs.renameSync(file, `${file}.1`);
  return fs.openSync(file, 'a', 0o600);
}

function spawnDetached(settings: Settings): ChildProcess {
  const files = filesIn(settings.home);
  const bin = programFile();
  if (!fs.existsSync(bin)) {
    throw new AppError('not_configured', 'The local coordinator needs the orchestrator-mcp program.', {
      hint: 'Run `npm run build` in the checkout, install the package again, or set AGENT_ORCHESTRATOR_API_URL.',
    });
  }
  fs.mkdirSync(files.work, { recursive: true });
  const log = openLog(files.log);
  try {
    return spawn(process.execPath, [bin, 'local', 'run'], {
      cwd: files.work,
      env: { ...environmentFor(settings), PWD: files.work },
      detached: true,
      // The process writes to stdout only to say why it cannot start.
      stdio: ['ignore', 'pipe', log],
    });
  } finally {
    fs.closeSync(log);
  }
}

/** Starts the background process, and resolves once it has written its pid file or has yielded to another. */
export async function launch(settings: Settings, signal: AbortSignal): Promise<void> {
  signal.throwIfAborted();
  const child = spawnDetached(settings);
  let said = '';
  let ending: string | undefined;
  child.stdout?.setEncoding('utf8').on('data', (text: string) => (said += text));
  const ended = new Promise<string>((resolve) => {
    child.once('error', (error) => resolve(messageOf(error)));
    child.once('close', (status, killer) => resolve(killer ?? `status ${status}`));
  }).then((how) => (ending = how));
  try {
    while (ending === undefined) {
      if (child.pid !== undefined && readPidFile(settings.home)?.pid === child.pid) return;
      await sleep(10, signal);
    }
  } catch (error) {
    // SIGUSR2 kills a process that is still starting. One that has started ends only if it is unused.
    child.kill('SIGUSR2');
    await waitAtMost(ended, 300);
    throw error;
  } finally {
    child.stdout?.destroy();
    child.unref();
  }
  if (child.exitCode === 0) return;
  const cause = ErrorSchema.safeParse(parseJson(said)).data;
  throw new AppError(
    cause?.code ?? 'unavailable',
    `The local coordinator did not start: ${cause?.message ?? `it ended with ${ending}.`}`,
    { hint: cause?.hint ?? `Read ${filesIn(settings.home).log}, or run \`orchestrator-mcp doctor\`.` },
  );
}
