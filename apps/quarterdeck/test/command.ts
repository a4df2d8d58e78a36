import { linkedController, packageInfo } from '@quarterdeck/base';
import { runQuarterdeck } from '../src/cli.js';

/** Starts the command in this process, on the bins under `root`. */
export function startCommand(root, env, args) {
  const { controller } = linkedController();
  const output = { stdout: '', stderr: '' };
  const sink = (name) => ({ write: (text) => (output[name] += text) });
  const terminal = { stdout: sink('stdout'), stderr: sink('stderr'), env };
  const status = runQuarterdeck(args, { root, signal: controller.signal, terminal });
  return {
    output,
    status,
    stop: () => (controller.abort(), status),
    result: async () => ({ status: await status, ...output }),
  };
}

/** Runs it to its end, on the real bins. */
export const quarterdeck = (env, ...args) => startCommand(packageInfo().root, env, args).result();
