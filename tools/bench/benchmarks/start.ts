import { once } from 'node:events';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { packageInfo, sleep } from '@quarterdeck/base';
import { startBin, temporaryFolder } from '@quarterdeck/testing';
import { build } from 'esbuild';
import { type Benchmark, type Figure, medians, memoryMb } from '../harness.js';

export const method = `
Start is the time from spawning a server to its \`tools/list\` answer, the median of 31. The baseline is a
server with 12 small tools on the same SDK, bundled alike. Idle memory is resident memory a second later,
the median of 5, against that server with one tool. The start's ratio moves by about a tenth between runs.`;

type Command = [bin: string, ...args: string[]];

const SERVERS = ['coder-fleet-mcp', 'supervisord-mcp', 'orchestrator-mcp', 'todo-mcp'];

const INITIALIZE = {
  id: 1,
  method: 'initialize',
  params: { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'bench', version: '1' } },
};

/** Bundled and minified exactly as our servers are. */
async function buildBaseline(): Promise<string> {
  const outdir = temporaryFolder();
  const source = path.join(packageInfo().root, 'tools/bench/cost/baseline-server.ts');
  // That module finds the checkout by its own place, so it must not be bundled into this one.
  const { bundleOptions } = (await import(
    path.join(packageInfo().root, 'tools/build/bundle.mjs')
  )) as typeof import('../../build/bundle.mjs');
  await build({ ...bundleOptions('todo-mcp'), entryPoints: { baseline: source }, outdir });
  return path.join(outdir, 'baseline.mjs');
}

/** By hand, so that no client's own work is in the time. */
async function startAndList([bin, ...args]: Command, idleMs: number): Promise<{ ms: number; mb: number }> {
  const server = startBin(bin, args);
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

const benchmark: Benchmark = async () => {
  const baseline = await buildBaseline();
  const probes = (
    key: 'ms' | 'mb',
    idleMs: number,
    baselineTools: number,
  ): Record<string, () => Promise<number>> => {
    const probe = (command: Command) => async () => (await startAndList(command, idleMs))[key];
    return {
      baseline: probe([baseline, String(baselineTools)]),
      ...Object.fromEntries(SERVERS.map((name) => [name, probe([name])])),
    };
  };
  const ms = await medians(probes('ms', 0, 12), { warmUp: 3, samples: 31 });
  const mb = await medians(probes('mb', 1000, 1), { warmUp: 0, samples: 5 });
  return [
    ...SERVERS.map((name): Figure => ({
      name: `${name}: start`,
      unit: 'ms',
      value: ms[name]!,
      baseline: ms.baseline!,
      target: 1.5,
    })),
    ...SERVERS.map((name): Figure => ({
      name: `${name}: idle memory`,
      unit: 'MB',
      value: mb[name]!,
      baseline: mb.baseline!,
      target: 1.25,
    })),
  ];
};
export default benchmark;
