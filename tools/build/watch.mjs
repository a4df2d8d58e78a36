import { spawn } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { context } from 'esbuild';
import { say } from '../setup/commands.mjs';

const STOP_GRACE_MS = 15_000;

/**
 * @param {string[]} args for Node
 * @returns {() => Promise<void>} ends the process and waits until it has gone
 */
function launch(args) {
  const child = spawn(process.execPath, args, { stdio: ['ignore', 'inherit', 'inherit'] });
  const exited = new Promise((resolve) => child.once('close', resolve));
  child.once('exit', (status, signal) => {
    if (!child.killed)
      say(`The server ended (${signal ?? `status ${status}`}). It starts again on the next change.`);
  });
  return async () => {
    child.kill();
    const timer = setTimeout(() => child.kill('SIGKILL'), STOP_GRACE_MS);
    await exited;
    clearTimeout(timer);
  };
}

/**
 * Runs Node with `args` once all bundles compile, and anew after each change that compiles.
 * @param {import('esbuild').BuildOptions[]} bundles
 * @param {string[]} args
 * @returns {Promise<() => Promise<void>>} ends the watching and the process
 */
export async function watchAndRun(bundles, args) {
  /** Each bundle's latest output, undefined while it does not compile. */
  const outputs = bundles.map(() => /** @type {import('esbuild').OutputFile[] | undefined} */ (undefined));
  let stopProcess = async () => {};
  let restarts = Promise.resolve();
  let running = '';
  let stopping = false;

  async function restart() {
    if (stopping || outputs.includes(undefined)) return;
    const files = outputs.flatMap((output) => output ?? []);
    const version = files.map(({ hash }) => hash).join();
    if (version === running) return;
    if (running) say('Restarting');
    running = version;
    await stopProcess();
    for (const file of files) {
      fs.mkdirSync(path.dirname(file.path), { recursive: true });
      fs.writeFileSync(file.path, file.contents, { mode: 0o755 });
    }
    if (!stopping) stopProcess = launch(args);
  }

  const watchers = await Promise.all(
    bundles.map((options, index) =>
      context({
        ...options,
        // After a compile error esbuild would delete chunks that the old process has yet to load.
        write: false,
        plugins: [
          ...(options.plugins ?? []),
          {
            name: 'restart',
            setup: (build) =>
              build.onEnd(({ errors, outputFiles }) => {
                outputs[index] = errors.length > 0 ? undefined : outputFiles;
                if (errors.length > 0 && running)
                  say('This does not compile, so the server stays as it was.');
                restarts = restarts.then(restart);
              }),
          },
        ],
      }),
    ),
  );
  await Promise.all(watchers.map((watcher) => watcher.watch()));

  /** @type {Promise<void> | undefined} */
  let stopped;
  return () => {
    stopping = true;
    // Ctrl+C ends esbuild's own process too, and then its answer to `dispose` never comes.
    for (const watcher of watchers) watcher.dispose().catch(() => {});
    return (stopped ??= restarts.then(() => stopProcess()));
  };
}
