import { once } from 'node:events';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { packageInfo, sleep } from '@quarterdeck/base';
import { startSimulator } from '@quarterdeck/coder-simulator';
import { connect } from '@quarterdeck/contract-suite';
import { runBin, startBin, startSupervisord, temporaryFolder } from '@quarterdeck/testing';
import { build } from 'esbuild';
import pLimit from 'p-limit';
import {
  type Benchmark,
  type Defer,
  type Figure,
  medians,
  memoryMb,
  timedCall,
  withCleanUp,
} from '../harness.js';

const SERVERS = ['coder-fleet-mcp', 'supervisord-mcp', 'orchestrator-mcp', 'todo-mcp'];
const CALLS = 100_000;
/** The heap has found its size by then. */
const WARM_UP_CALLS = 20_000;

const INITIALIZE = {
  id: 1,
  method: 'initialize',
  params: { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'bench', version: '1' } },
};

/** Bundled and minified as our servers are, but with the SDK's imports left as they come. */
async function buildMinimalServer(): Promise<string> {
  const outdir = temporaryFolder();
  const source = path.join(packageInfo().root, 'tools/bench/cost/minimal-server.ts');
  // That module finds the checkout by its own place, so it must not be bundled into this one.
  const { bundleOptions } = (await import(
    path.join(packageInfo().root, 'tools/build/bundle.mjs')
  )) as typeof import('../../build/bundle.mjs');
  await build({ ...bundleOptions('todo-mcp'), plugins: [], entryPoints: { minimal: source }, outdir });
  return path.join(outdir, 'minimal.mjs');
}

/** By hand, so that no client's own work is in the time. */
async function startAndList(bin: string, idleMs: number): Promise<{ ms: number; mb: number }> {
  const server = startBin(bin);
  const start = performance.now();
  const lines = createInterface(server.child.stdout);
  const send = (message: object): unknown =>
    server.child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  send(INITIALIZE);
  await once(lines, 'line');
  send({ method: 'notifications/initialized' });
  send({ id: 2, method: 'tools/list' });
  const [answer] = (await once(lines, 'line')) as [string];
  const ms = performance.now() - start;
  if (!answer.includes('"inputSchema"')) throw new Error(`${bin} listed no tools: ${answer}`);
  await sleep(idleMs);
  const mb = memoryMb(server.child.pid);
  await server.stop('SIGKILL');
  return { ms, mb };
}

async function startAndIdle(): Promise<Figure[]> {
  const bins = Object.entries({
    minimal: await buildMinimalServer(),
    ...Object.fromEntries(SERVERS.map((name) => [name, name])),
  });
  const probes = (key: 'ms' | 'mb', idleMs: number): Record<string, () => Promise<number>> =>
    Object.fromEntries(bins.map(([name, bin]) => [name, async () => (await startAndList(bin, idleMs))[key]]));
  const ms = await medians(probes('ms', 0), { warmUp: 3, samples: 31 });
  const mb = await medians(probes('mb', 1000), { warmUp: 0, samples: 5 });
  return [
    ...SERVERS.map((name): Figure => ({
      name: `${name}: start`,
      unit: 'ms',
      value: ms[name]!,
      baseline: ms.minimal!,
      target: 1.3,
    })),
    ...SERVERS.map((name): Figure => ({
      name: `${name}: idle memory`,
      unit: 'MB',
      value: mb[name]!,
      baseline: mb.minimal!,
      target: 1.25,
    })),
  ];
}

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
  const figures = await startAndIdle();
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
