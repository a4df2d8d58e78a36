import { type Generation, type Simulator, startSimulator } from '@quarterdeck/coder-simulator';
import { connect, type Connection } from '@quarterdeck/contract-suite';
import {
  type Benchmark,
  type Defer,
  type Figure,
  medians,
  peakMemoryMb,
  timed,
  timedCall,
  withCleanUp,
} from '../harness.js';

/** The median of real workspaces. */
const WORKSPACE_BYTES = 55_000;

async function fleetOf(
  defer: Defer,
  generation: Generation,
  count: number,
): Promise<{ coder: Simulator; server: Connection }> {
  const coder = await startSimulator({ generation, latencyMs: 20, rateLimit: 100_000 });
  defer(coder.close);
  coder.seedAgents(count, (index) => ({ outdated: index % 2 === 0, bytes: WORKSPACE_BYTES }));
  const server = await connect('coder-fleet-mcp', {
    env: { CODER_URL: coder.url, CODER_SESSION_TOKEN: coder.token },
  });
  defer(server.close);
  return { coder, server };
}

/** One list and three reads for each agent, one after another. The reads are the smallest that Coder has. */
function timedOneByOne({ url, token }: Simulator, count: number): Promise<number> {
  const get = async (path: string): Promise<unknown> =>
    (await fetch(`${url}/api/v2${path}`, { headers: { 'coder-session-token': token } })).json();
  return timed(async () => {
    await get('/workspaces');
    for (let request = 0; request < 3 * count; request++) await get('/buildinfo');
  });
}

async function measure(defer: Defer, generation: Generation): Promise<Figure[]> {
  const small = await fleetOf(defer, generation, 200);
  const large = await fleetOf(defer, generation, 2000);
  const requestsOf = async ({ coder, server }: typeof small, tool: string, args = {}): Promise<number> => {
    coder.requests.length = 0;
    await timedCall(server, tool, args);
    return coder.requests.length;
  };
  const cold = await requestsOf(small, 'list_agents');
  const warm = await requestsOf(small, 'list_agents');
  const ms = await medians(
    {
      small: () => timedCall(small.server, 'list_agents'),
      large: () => timedCall(large.server, 'list_agents'),
    },
    { warmUp: 2, samples: 9 },
  );
  const oneByOne = await timedOneByOne(small.coder, 200);
  const peakMb = peakMemoryMb(large.server.server.child.pid);
  const one = { agent_name: 'agent-7' };
  const figures: Figure[] = [
    { name: 'listing 200, cold', unit: 'requests', value: cold, baseline: 12, target: 1 },
    { name: 'listing 200, warm', unit: 'requests', value: warm, baseline: 6, target: 1 },
    {
      name: 'listing 200, against 601 requests',
      unit: 'ms',
      value: ms.small,
      baseline: oneByOne,
      target: 0.04,
    },
    { name: 'listing 2,000, against 200', unit: 'ms', value: ms.large, baseline: ms.small, target: 10 },
    { name: 'peak memory with 2,000', unit: 'MB', value: peakMb, baseline: 300, target: 1 },
    {
      name: 'one agent of 2,000, against one of 200',
      unit: 'requests',
      value: await requestsOf(large, 'get_agent_details', one),
      baseline: await requestsOf(small, 'get_agent_details', one),
      target: 1,
    },
  ];
  return figures.map((figure) => ({
    ...figure,
    name: `${generation === 'chats' ? 'Chats' : 'Tasks'}: ${figure.name}`,
  }));
}

const benchmark: Benchmark = async () => [
  ...(await withCleanUp((defer) => measure(defer, 'chats'))),
  ...(await withCleanUp((defer) => measure(defer, 'tasks'))),
];
export default benchmark;
