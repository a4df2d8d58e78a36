import { findBin } from '@quarterdeck/mcp-core';
import { fieldsOf } from './child.js';
import type { Session } from './session.js';
import type { StandIn } from './stand-in.js';

export async function startSimulatedCoder(session: Session): Promise<StandIn> {
  const bin = findBin(session.root, 'coder-simulator');
  const simulator = session.spawn({
    name: 'coder-simulator',
    command: [process.execPath, bin],
    env: session.env,
    tether: 'ipc',
    hint: `\`node ${bin}\` shows why.`,
  });
  return simulator.waitFor((line): StandIn | undefined => {
    const { url, token } = fieldsOf(line);
    if (typeof url !== 'string' || typeof token !== 'string') return undefined;
    return { kind: 'simulated', address: url, env: { CODER_URL: url, CODER_SESSION_TOKEN: token } };
  });
}
