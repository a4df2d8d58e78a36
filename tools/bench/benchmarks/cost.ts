import { startSimulator } from '@quarterdeck/coder-simulator';
import { connect } from '@quarterdeck/contract-suite';
import { runBin, startSupervisord, temporaryFolder } from '@quarterdeck/testing';
import pLimit from 'p-limit';
import { type Benchmark, type Defer, type Figure, memoryMb, timedCall, withCleanUp } from '../harness.js';

export const method = `
Each server answers 100,000 list calls, eight at a time. Its highest memory in the last 60,000 is judged
against that in the 20,000 before.`;

const CALLS = 100_000;
/** The heap has found its size by then. */
const WARM_UP_CALLS = 20_000;

async function underLoad(
  defer: Defer,
  bin: string,
  tool: string,
  env: Record<string, string>,
): Promise<Figure> {
  const session = await connect(bin, { env });
  defer(session.close);
  // A heap saws up and down, so each stretch is judged by its highest reading.
  const peakOver = async (calls: number): Promise<number> => {
    let peak = 0;
    for (let done = 0; done < calls; done += 1000) {
      await pLimit(8).map(Array.from({ length: 1000 }), () => timedCall(session, tool));
      session.server.output.stdout = '';
      peak = Math.max(peak, memoryMb(session.server.child.pid));
    }
    return peak;
  };
  await peakOver(WARM_UP_CALLS);
  const baseline = await peakOver(WARM_UP_CALLS);
  const value = await peakOver(CALLS - 2 * WARM_UP_CALLS);
  return { name: `${bin}: memory over 100,000 calls`, unit: 'MB', value, baseline, target: 1.1 };
}

const benchmark: Benchmark = async (defer) => {
  const figures: Figure[] = [];
  const [coder, daemon] = await Promise.all([startSimulator({ rateLimit: 1e9 }), startSupervisord()]);
  defer(() => coder.close().then(() => daemon.stop()));
  coder.seedAgents(1);
  const home = { QUARTERDECK_HOME: temporaryFolder() };
  defer(() => runBin('orchestrator-mcp', ['local', 'stop'], home));
  const loads: [string, string, Record<string, string>][] = [
    ['coder-fleet-mcp', 'list_agents', { CODER_URL: coder.url, CODER_SESSION_TOKEN: coder.token }],
    ['supervisord-mcp', 'list_processes', daemon.env],
    ['orchestrator-mcp', 'list_agent_sessions', home],
    ['todo-mcp', 'list_todos', {}],
  ];
  for (const load of loads) figures.push(await withCleanUp((own) => underLoad(own, ...load)));
  return figures;
};
export default benchmark;
