import { sleep } from '@quarterdeck/base';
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

export const method = `
A whole \`list_agents\` call against the Coder simulator, with 20 ms added to each request and workspaces of
55 KB. Medians of 9. fleet-mcp makes 601 requests in sequence for 200 agents, and the baseline sends as many
of Coder's smallest. For requests and memory the baseline is the limit. In the wait, 200 chats end over 40
s, once with Coder's watch socket and once without. An event holds no answer, so each agent's log takes one
request either way.`;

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

/** What a warm listing of 200 took in the release b2c9535: two pages of chats or one of tasks, and the workspaces. */
const RELEASED_REQUESTS: Partial<Record<Generation, number>> = { chats: 3, tasks: 2 };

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
  const attention = await requestsOf(small, 'list_agents', { needs_attention: true });
  const released = RELEASED_REQUESTS[generation] ?? 0;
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
    { name: 'listing 200, warm', unit: 'requests', value: warm, baseline: released, target: 1 },
    {
      name: 'listing 200, warm, `needs_attention`',
      unit: 'requests',
      value: attention,
      baseline: released,
      target: 1,
    },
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

/** 200 chats end one after another, over 40 s. Without the socket, Coder refuses it and the wait polls. */
async function timedWait(
  defer: Defer,
  hasSocket: boolean,
): Promise<{ lateMs: number; all: number; watching: number }> {
  const { coder, server } = await fleetOf(defer, 'chats', 0);
  const agents = coder.seedAgents(200, { state: 'busy', bytes: WORKSPACE_BYTES });
  if (!hasSocket) coder.inject({ kind: 'status', status: 403, path: '/watch', times: Infinity });
  await timedCall(server, 'list_agents');
  coder.requests.length = 0;
  const waiting = timedCall(server, 'wait_for_agents', { name_pattern: '*', timeout_seconds: 55 });
  for (const { chat } of agents) {
    await sleep(200);
    chat?.answer('Done.');
  }
  const lateMs = await timed(() => waiting);
  // Refused attempts at the socket are no part of polling.
  const requests = coder.requests.filter(({ status }) => status !== 403);
  return {
    lateMs,
    all: requests.length,
    watching: requests.filter(({ path }) => !path.endsWith('/messages')).length,
  };
}

async function measureWaits(): Promise<Figure[]> {
  const socket = await withCleanUp((defer) => timedWait(defer, true));
  const polling = await withCleanUp((defer) => timedWait(defer, false));
  const requests = (name: string, part: 'all' | 'watching'): Figure => ({
    name: `Waiting for 200: ${name}, against polling`,
    unit: 'requests',
    value: socket[part],
    baseline: polling[part],
    target: 0.2,
  });
  return [
    {
      name: "Waiting for 200: the reply after the last one's end",
      unit: 'ms',
      value: socket.lateMs,
      baseline: 1000,
      target: 1,
    },
    requests('requests that watch', 'watching'),
    requests('all requests, with the 200 answers', 'all'),
  ];
}

const benchmark: Benchmark = async () => [
  ...(await withCleanUp((defer) => measure(defer, 'chats'))),
  ...(await withCleanUp((defer) => measure(defer, 'tasks'))),
  ...(await measureWaits()),
];
export default benchmark;
