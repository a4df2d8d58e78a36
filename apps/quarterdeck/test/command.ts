import { linkedController, packageInfo } from '@quarterdeck/base';
import { runQuarterdeck } from '../src/cli.js';

/** The command in this process, on the real bundles. */
export async function quarterdeck(env, ...args) {
  const output = { stdout: '', stderr: '' };
  const sink = (name) => ({ write: (text) => (output[name] += text) });
  const terminal = { stdout: sink('stdout'), stderr: sink('stderr'), env };
  return {
    status: await runQuarterdeck(args, {
      root: packageInfo().root,
      signal: linkedController().controller.signal,
      terminal,
    }),
    ...output,
  };
}
