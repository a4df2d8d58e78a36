import { pollUntil, Deadline } from '@quarterdeck/base';
import { startSimulator } from '@quarterdeck/coder-simulator';
import { connect, type Connection } from '@quarterdeck/contract-suite';
import { API_LEVEL, newId } from '@quarterdeck/coordinator-protocol';
import { ATTENTION_URI, type AttentionPage } from '@quarterdeck/mcp-core';
import { cleanEnvironment, runBin, startBin, startSupervisord } from '@quarterdeck/testing';
import { type Benchmark, type Defer, type Figure, medians, timed, timedCall } from '../harness.js';
import { send, TOKEN } from '../orchestrator/client.js';
import { tasksFile } from '../todo/tasks.js';

export const method = `
500 real processes, 200 simulated agents with 20 ms of latency, 1,000 sessions and 10,000 todos. Four
connected clients read \`quarterdeck://attention\` at once, against the slowest of the four list calls made
alone. Medians of 21, and of 5 for the commands. Most of the time is supervisord's and Coder's, which need a
core each. The command has no target: it starts four programs, where its baseline starts one.`;

type Env = Record<string, string>;

const LISTS = {
  'supervisord-mcp': 'list_processes',
  'coder-fleet-mcp': 'list_agents',
  'orchestrator-mcp': 'list_agent_sessions',
  'todo-mcp': 'list_todos',
};
type Server = keyof typeof LISTS;
const SERVERS = Object.keys(LISTS) as Server[];

/** 500, of which 20 have crashed and 2 keep crashing. */
async function processes(defer: Defer): Promise<Env> {
  const pool = (name: string, count: number, lines: string): string =>
    `[program:${name}]\nnumprocs=${count}\nprocess_name=${name}%(process_num)d\nredirect_stderr=true\n${lines}\n`;
  const daemon = await startSupervisord({
    programs:
      pool('web', 478, 'command=sleep 3600\nstdout_logfile=NONE') +
      pool('mail', 20, 'command=sh -c "echo no database && exit 4"\nstartretries=0\nstartsecs=60') +
      pool(
        'loop',
        2,
        'command=sh -c "sleep 3 && echo broken pipe && exit 9"\nautorestart=true\nstopasgroup=true',
      ),
  });
  defer(() => daemon.stop());
  return daemon.env;
}

/** 200 as large as real ones, of which 10 have failed, 10 ask and 20 hold unread results. */
async function agents(defer: Defer): Promise<Env> {
  const coder = await startSimulator({ generation: 'chats', latencyMs: 20, rateLimit: 100_000 });
  defer(coder.close);
  coder.seedAgents(200, (index) => ({
    bytes: 55_000,
    unread: index % 10 === 2,
    ...(index % 20 === 0 && { state: 'error' }),
    ...(index % 20 === 1 && { question: { question: 'Which database?', options: ['SQLite', 'PostgreSQL'] } }),
  }));
  return { CODER_URL: coder.url, CODER_SESSION_TOKEN: coder.token };
}

/** 1,000, of which 10 ask, 30 have failed and 50 await a merge. */
async function sessions(defer: Defer): Promise<Env> {
  const env = { AGENT_ORCHESTRATOR_TOKEN: TOKEN };
  const coordinator = startBin('orchestrator-mcp', ['coordinator', '--port', '0'], env);
  defer(() => coordinator.stop());
  const url = String((await coordinator.logLine('listening')).url);
  const post = async (route: string, body: object): Promise<Record<string, string>> =>
    JSON.parse(await send('POST', url + route, body));
  const identity = { hostname: 'bench', project_dir: '/', executor_profile: 'noop', instance_id: 'one' };
  const registration = { ...identity, executor: { type: 'autonomous' }, api_level: API_LEVEL, max_runs: 20 };
  const { runner_id } = await post('/runner/register', registration);
  const heartbeat = setInterval(
    () => void post('/runner/heartbeat', { runner_id }).catch(() => undefined),
    5000,
  );
  defer(() => clearInterval(heartbeat));
  for (let n = 0; n < 1000; n++) {
    const start = { type: 'start_session', parameters: { prompt: 'Fix it.' }, title: `Fix bug ${n}` };
    const { run_id } = await post('/runs', { ...start, worktree: true, ask: true });
    await send('GET', `${url}/runner/runs?runner_id=${runner_id}`);
    const report = (verb: string, fields = {}): Promise<unknown> =>
      post(`/runner/runs/${run_id}/${verb}`, { runner_id, ...fields });
    await report('started');
    const worktree = {
      path: `/work/${n}`,
      branch: `fix-${n}`,
      base: 'c0ffee',
      changed_files: ['a.ts'],
      removed: false,
    };
    const request = {
      request_id: newId('req'),
      kind: 'permission',
      summary: 'Run npm ci',
      subject: 'npm ci',
    };
    if (n % 100 === 0) await report('requests', request);
    else if (n % 100 <= 3) await report('failed', { error: 'The agent ended with status 1.' });
    else
      await report('completed', { worktree: { ...worktree, ...(n % 100 > 8 && { merged_commit: 'f00d' }) } });
  }
  return { ...env, AGENT_ORCHESTRATOR_API_URL: url };
}

async function timedCommand(bin: string, args: string[], env: Env): Promise<number> {
  return timed(async () => {
    const { status, stdout, stderr } = await runBin(bin, args, env);
    if (status !== 0) throw new Error(`${bin}: ${stderr}${stdout.slice(-500)}`);
  });
}

async function readAttention({ client }: Connection): Promise<AttentionPage> {
  const { contents } = await client.readResource({ uri: ATTENTION_URI });
  return JSON.parse((contents[0] as { text: string }).text);
}

const forEach = <T>(make: (server: Server) => T): Record<Server, T> =>
  Object.fromEntries(SERVERS.map((server) => [server, make(server)])) as Record<Server, T>;

const inbox: Benchmark = async (defer) => {
  const env = cleanEnvironment({
    ...(await processes(defer)),
    ...(await agents(defer)),
    ...(await sessions(defer)),
  });
  await timedCommand('todo-mcp', ['import', tasksFile(10_000)], env);
  const clients = {} as Record<Server, Connection>;
  for (const server of SERVERS) defer((clients[server] = await connect(server, { env })).close);

  const readAll = (): Promise<AttentionPage[]> =>
    Promise.all(SERVERS.map((server) => readAttention(clients[server])));
  const counts = async (): Promise<number[]> => (await readAll()).map(({ total_count }) => total_count);
  const isAsSeeded = ([down, troubled, waiting, overdue]: number[]): boolean =>
    down === 22 && troubled === 40 && waiting === 90 && overdue! > 100;
  const { value: seeded } = await pollUntil(counts, isAsSeeded, { deadline: Deadline.in(60_000) });
  if (!isAsSeeded(seeded)) throw new Error(`The servers give ${seeded.join(', ')} items.`);

  const lists = forEach((server) => () => timedCall(clients[server], LISTS[server]));
  const alone = SERVERS.map((server) => [
    `${server} alone`,
    () => timed(() => readAttention(clients[server])),
  ]);
  const warm = await medians<Server | `${Server} alone` | 'inbox'>(
    { ...lists, ...Object.fromEntries(alone), inbox: () => timed(readAll) },
    { warmUp: 5, samples: 21 },
  );
  const commands = await medians(
    {
      ...forEach((server) => () => timedCommand(server, ['list', '--json'], env)),
      inbox: () => timedCommand('quarterdeck', ['inbox', '--json'], env),
    },
    { warmUp: 1, samples: 5 },
  );
  const slowestOf = (ms: Record<Server, number>): number => Math.max(...SERVERS.map((server) => ms[server]));
  const total = seeded.reduce((sum, count) => sum + count);
  return [
    {
      name: `The inbox (${total} items) against the slowest list`,
      unit: 'ms',
      value: warm.inbox,
      baseline: slowestOf(warm),
      target: 1.5,
    },
    ...SERVERS.map((server): Figure => ({
      name: `${server} alone against its list`,
      unit: 'ms',
      value: warm[`${server} alone`],
      baseline: warm[server],
    })),
    {
      name: '`quarterdeck inbox` against the slowest `list` command',
      unit: 'ms',
      value: commands.inbox,
      baseline: slowestOf(commands),
    },
  ];
};

export default inbox;
