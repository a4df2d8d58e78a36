import { findBin } from '@quarterdeck/mcp-core';
import type { DemoBackend } from '../up/demo-backend.js';
import type { Launcher } from '../up/launcher.js';

export async function startSimulatedCoder(launcher: Launcher): Promise<DemoBackend> {
  const bin = findBin(launcher.root, 'coder-simulator');
  const simulator = launcher.spawn({
    name: 'coder-simulator',
    command: [process.execPath, bin],
    env: launcher.env,
    watchParentBy: 'ipc',
    hint: `\`node ${bin}\` shows why.`,
  });
  return simulator.waitForLine(({ url, token }): DemoBackend | undefined => {
    if (typeof url !== 'string' || typeof token !== 'string') return undefined;
    return { kind: 'simulated', address: url, env: { CODER_URL: url, CODER_SESSION_TOKEN: token } };
  });
}
