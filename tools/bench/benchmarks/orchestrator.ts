import { once } from 'node:events';
import path from 'node:path';
import { sleep } from '@quarterdeck/base';
import { startBin, startPostgres, temporaryFolder } from '@quarterdeck/testing';
import {
  type Benchmark,
  type Defer,
  type Figure,
  medians,
  memoryMb,
  timed,
  withCleanUp,
} from '../harness.js';
import { send, TOKEN } from '../orchestrator/client.js';
import { multiplySession } from '../orchestrator/history.js';
import { ANSWER, NoopRunner } from '../orchestrator/noop-runner.js';

export const method = `
The built coordinator and facade, with tokens on and default durability. The runner has four slots and
executes nothing, so an agent's own start is left out. The first three measures are judged against a request
to a bare Node HTTP server that makes one durable insert into the same kind of database; a \`sync\` call is
a whole MCP call over HTTP, and the full queue holds 1,000 runs. The last three compare 100,000 stored
sessions, copies of one that really ran, with 1,000. Medians of 300. Memory depends on when garbage was last
collected.`;

type Env = Record<string, string>;
type NewDatabase = () => Promise<Env>;

interface Server {
  url: string;
  memoryMb(): number;
}

const ROUNDS = { warmUp: 300, samples: 300 };
const QUEUE = 1_000;
const START = { type: 'start_session', parameters: { prompt: 'Do nothing.' } };
const FLOOR = path.join(import.meta.dirname, '../orchestrator/floor.process.mjs');

async function serve(defer: Defer, bin: string, args: string[], env: Env): Promise<Server> {
  const server = startBin(bin, args, { AGENT_ORCHESTRATOR_TOKEN: TOKEN, MCP_AUTH_TOKEN: TOKEN, ...env });
  defer(() => server.stop());
  return {
    url: String((await server.logLine('listening')).url),
    memoryMb: () => memoryMb(server.child.pid),
  };
}

const serveCoordinator = (defer: Defer, env: Env): Promise<Server> =>
  serve(defer, 'orchestrator-mcp', ['coordinator', '--port', '0'], env);

/** Every latency starts from rest, with the runner's poll waiting. */
const atRest = (probe: () => Promise<number>) => () => sleep(2).then(probe);

/** From sending `POST /runs` until the runner has the run. */
async function dispatch({ url }: Server, runner: NoopRunner): Promise<{ ms: number; sessionId: string }> {
  const events = Promise.all([once(runner, 'claimed'), once(runner, 'completed')]);
  const start = performance.now();
  const [reply, [[claimedAt]]] = await Promise.all([send('POST', `${url}/runs`, START), events]);
  return { ms: claimedAt - start, sessionId: JSON.parse(reply).session_id };
}

async function callSync(facade: Server): Promise<void> {
  const params = { name: 'start_agent_session', arguments: { parameters: START.parameters, mode: 'sync' } };
  const reply = await send('POST', facade.url, { jsonrpc: '2.0', id: 1, method: 'tools/call', params });
  if (!reply.includes(ANSWER)) throw new Error(`The sync call brought no answer: ${reply}`);
}

/** The whole cost of a run: all are queued first, and then one runner works them off. */
async function throughQueue({ url }: Server): Promise<number> {
  const runner = await NoopRunner.register(url);
  const ms = await timed(async () => {
    for (let run = 0; run < QUEUE; run++) await send('POST', `${url}/runs`, START);
    await new Promise((resolve, reject) => {
      let left = QUEUE;
      runner
        .start()
        .on('error', reject)
        .on('completed', () => --left === 0 && resolve(undefined));
    });
  });
  await runner.leave();
  return ms / QUEUE;
}

async function againstFloor(defer: Defer, newDatabase: NewDatabase): Promise<Figure[]> {
  const floor = await serve(defer, FLOOR, [], await newDatabase());
  const coordinator = await serveCoordinator(defer, await newDatabase());
  const facade = await serve(defer, 'orchestrator-mcp', ['--http', '--port', '0'], {
    AGENT_ORCHESTRATOR_API_URL: coordinator.url,
  });
  const commit = (): Promise<number> => timed(() => send('POST', floor.url, START));

  const runner = (await NoopRunner.register(coordinator.url)).start();
  const ms = await medians(
    {
      floor: atRest(commit),
      dispatch: atRest(async () => (await dispatch(coordinator, runner)).ms),
      sync: atRest(
        async () => (await Promise.all([timed(() => callSync(facade)), once(runner, 'completed')]))[0],
      ),
    },
    ROUNDS,
  );
  await runner.leave();
  return [
    {
      name: '`POST /runs` to a waiting runner',
      unit: 'ms',
      value: ms.dispatch,
      baseline: ms.floor,
      target: 4,
    },
    { name: '`sync` call to an instant agent', unit: 'ms', value: ms.sync, baseline: ms.floor, target: 15 },
    {
      name: 'a run in a full queue',
      unit: 'ms',
      value: await throughQueue(coordinator),
      baseline: ms.floor,
      target: 8,
    },
  ];
}

async function withHistory(defer: Defer, env: Env, sessions: number) {
  await withCleanUp(async (deferHere) => {
    const first = await serveCoordinator(deferHere, env);
    const runner = (await NoopRunner.register(first.url)).start();
    await dispatch(first, runner);
    await runner.leave();
  });
  await multiplySession(env, sessions);

  const coordinator = await serveCoordinator(defer, env);
  const runner = (await NoopRunner.register(coordinator.url)).start();
  defer(() => runner.leave());
  return {
    memoryMb: coordinator.memoryMb,
    dispatch: atRest(async () => {
      const { ms, sessionId } = await dispatch(coordinator, runner);
      await send('DELETE', `${coordinator.url}/sessions/${sessionId}`);
      return ms;
    }),
    list: atRest(async () => {
      let reply = '';
      const ms = await timed(async () => (reply = await send('GET', `${coordinator.url}/sessions?limit=50`)));
      const page = JSON.parse(reply);
      if (page.total_count === sessions && page.sessions.length === 50) return ms;
      throw new Error(
        `Listed ${page.sessions.length} of ${page.total_count} sessions, not 50 of ${sessions}.`,
      );
    }),
  };
}

async function againstSmallHistory(defer: Defer, newDatabase: NewDatabase): Promise<Figure[]> {
  const large = await withHistory(defer, await newDatabase(), 100_000);
  const small = await withHistory(defer, await newDatabase(), 1_000);
  const ms = await medians(
    {
      dispatchSmall: small.dispatch,
      dispatchLarge: large.dispatch,
      listSmall: small.list,
      listLarge: large.list,
    },
    ROUNDS,
  );
  const stored = 'with 100,000 sessions';
  return [
    {
      name: `dispatch ${stored}`,
      unit: 'ms',
      value: ms.dispatchLarge,
      baseline: ms.dispatchSmall,
      target: 2,
    },
    { name: `listing ${stored}`, unit: 'ms', value: ms.listLarge, baseline: ms.listSmall, target: 2 },
    {
      name: `memory ${stored}`,
      unit: 'MB',
      value: large.memoryMb(),
      baseline: small.memoryMb(),
      target: 1.25,
    },
  ];
}

const benchmark: Benchmark = async (defer) => {
  const postgres = await startPostgres({ fsync: true });
  defer(() => postgres.stop());
  const engines: Record<string, NewDatabase> = {
    SQLite: async () => ({ QUARTERDECK_HOME: temporaryFolder() }),
    PostgreSQL: async () => ({ ORCHESTRATOR_DATABASE_URL: await postgres.createDatabase() }),
  };
  const figures: Figure[] = [];
  for (const [engine, newDatabase] of Object.entries(engines)) {
    for (const measure of [againstFloor, againstSmallHistory]) {
      const measured = await withCleanUp((deferHere) => measure(deferHere, newDatabase));
      figures.push(...measured.map((figure) => ({ ...figure, name: `${engine}: ${figure.name}` })));
    }
  }
  return figures;
};

export default benchmark;
